apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: covey
spec:
  maxUnavailable: 1
  # Or a pod that is stuck on a bad index would block its node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: covey
