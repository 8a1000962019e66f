FROM node:22-bookworm-slim AS build
# The SQLite driver is compiled where its binary cannot be downloaded.
RUN apt-get update && apt-get install -y --no-install-recommends g++ make python3 && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts && npm rebuild better-sqlite3
COPY tsconfig.json tsconfig.build.json ./
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
# tini reaps what the upstreams leave behind; npx starts a server as its own child.
RUN apt-get update && apt-get install -y --no-install-recommends tini && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json LICENSE ./
COPY src/console/assets src/console/assets
COPY adapters adapters
COPY policies policies
COPY templates templates
COPY examples examples
RUN install -d -o 1000 -g 1000 /data
# Mount readback.yaml and its files here. Its `listen` must be 0.0.0.0 and PORT.
WORKDIR /data
ENV NODE_ENV=production PORT=8750
USER 1000:1000
EXPOSE 8750
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/readyz`).then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["tini", "--", "node", "/app/dist/cli/main.js"]
CMD ["serve"]
