name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - name: Require the corpus
        if: vars.CORPUS_REPOSITORY == ''
        run: |
          echo '::error::Set the variable CORPUS_REPOSITORY. See CONTRIBUTING.md.'
          exit 1
      - uses: actions/checkout@v4
        with:
          path: ballast
          # The upgrade tests build an earlier release.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.CORPUS_REPOSITORY }}
          token: ${{ secrets.CORPUS_TOKEN || github.token }}
          path: corpus
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v2
      - name: Check and test
        run: sudo env "PATH=$PATH" "BALLAST_CORPUS=$GITHUB_WORKSPACE/corpus" ballast/.ci/run
