# After `npm run build`, from the repository's root: docker build -f apps/olm/Dockerfile .
ARG BASE=docker.io/library/node:24-slim
FROM ${BASE}
COPY dist/olm.js /opt/ballast/olm.mjs
RUN chmod 755 /opt/ballast/olm.mjs \
  && printf '#!/bin/sh\nexec node --heap-growing-percent=25 /opt/ballast/olm.mjs "$@"\n' >/usr/local/bin/olm \
  && chmod 755 /usr/local/bin/olm
ENV NODE_OPTIONS="--max-semi-space-size=4 ${NODE_OPTIONS}"
USER 1001
ENTRYPOINT ["olm"]
