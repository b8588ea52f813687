#!/bin/sh
# Usage: grpcurl.sh HOST:PORT < request.json
# The server's reflection service stands in for the .proto. Grpcurl itself expands the token,
# which keeps it out of the list of processes.
COVEY_TOKEN=${COVEY_TOKEN:-} exec grpcurl -plaintext \
    -expand-headers -H 'authorization: Bearer ${COVEY_TOKEN}' \
    -d @ "$1" covey.v1.ClusterService/ClusterSubset
