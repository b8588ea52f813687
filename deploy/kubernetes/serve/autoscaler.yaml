apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: covey
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: covey}
  minReplicas: 3
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        # Queues, and so the p99, stay short at half of a worker's capacity.
        target: {type: Utilization, averageUtilization: 50}
  behavior:
    scaleUp:
      # Clients find a new pod only as they reconnect, so the load is slow to fall.
      policies: [{type: Percent, value: 100, periodSeconds: 120}]
