# Applied on its own, so that deleting the servers or a Job never deletes an index.
# Add a storageClassName that offers ReadWriteMany, if the default one does not.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: covey-corpus
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 20Gi}
---
# One folder for each version, written once: VERSION/NAME.covey.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: covey-versions
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 50Gi}
