# After `npm run build`, from the repository's root: docker build -f apps/cli-manager/Dockerfile .
ARG BASE=docker.io/library/node:24-slim
FROM ${BASE}
COPY dist/cli-manager.js /opt/ballast/cli-manager.mjs
RUN chmod 755 /opt/ballast/cli-manager.mjs \
  && printf '#!/bin/sh\nexec node --heap-growing-percent=25 /opt/ballast/cli-manager.mjs "$@"\n' >/usr/local/bin/cli-manager \
  && chmod 755 /usr/local/bin/cli-manager
ENV NODE_OPTIONS="--max-semi-space-size=4 ${NODE_OPTIONS}"
USER 1001
ENTRYPOINT ["cli-manager"]
