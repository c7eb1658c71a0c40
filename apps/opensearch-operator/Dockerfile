# After `npm run build`, from the repository's root: docker build -f apps/opensearch-operator/Dockerfile .
ARG BASE=docker.io/library/node:24-slim
FROM ${BASE}
COPY dist/opensearch-operator.js /opt/ballast/opensearch-operator.mjs
RUN chmod 755 /opt/ballast/opensearch-operator.mjs \
  && printf '#!/bin/sh\nexec node --heap-growing-percent=25 /opt/ballast/opensearch-operator.mjs "$@"\n' >/usr/local/bin/opensearch-operator \
  && chmod 755 /usr/local/bin/opensearch-operator
ENV NODE_OPTIONS="--max-semi-space-size=4 ${NODE_OPTIONS}"
USER 1001
ENTRYPOINT ["opensearch-operator"]
