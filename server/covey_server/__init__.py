"""The gRPC service. `supervisor.serve` starts worker processes, and each runs `service`."""
