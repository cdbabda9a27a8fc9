FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-slim
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json schema.graphql ./
COPY bin bin
RUN ln -s /app/bin/weir.js /usr/local/bin/weir && install -d -o node -g node -m 700 /data
ENV NODE_ENV=production WEIR_DATA_DIR=/data WEIR_HOST=0.0.0.0
USER node
VOLUME /data
EXPOSE 8080 8081
HEALTHCHECK --start-period=30s CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.WEIR_PORT || 8080}/health/ready`).then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["weir"]
CMD ["serve"]
