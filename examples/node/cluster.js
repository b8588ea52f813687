// Usage: node cluster.js HOST:PORT ID...
const { readFileSync } = require("node:fs");
const grpc = require("@grpc/grpc-js");
const protoLoader = require("@grpc/proto-loader");

const [address, ...docIds] = process.argv.slice(2);

const definition = protoLoader.loadSync(`${__dirname}/cluster_service.proto`, { defaults: true });
const { ClusterService } = grpc.loadPackageDefinition(definition).covey.v1;

// Make one client and share it. The service config balances calls and retries them.
const client = new ClusterService(`dns:///${address}`, grpc.credentials.createInsecure(), {
  "grpc.service_config": readFileSync(`${__dirname}/service_config.json`, "utf8"),
  "grpc.max_receive_message_length": -1,
});

const metadata = new grpc.Metadata();
if (process.env.COVEY_TOKEN) {
  metadata.set("authorization", `Bearer ${process.env.COVEY_TOKEN}`);
}

const deadline = Date.now() + 10_000;
client.clusterSubset({ docIds }, metadata, { deadline }, (error, answer) => {
  client.close();
  if (error) {
    console.error(error.message);
    process.exitCode = 1;
    return;
  }
  for (const cluster of answer.clusters) {
    console.log(`${cluster.label}: ${cluster.docIds.join(" ")}`);
  }
});
