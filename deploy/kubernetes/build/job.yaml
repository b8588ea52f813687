apiVersion: batch/v1
kind: Job
metadata:
  name: covey-build-version
spec:
  backoffLimit: 2
  ttlSecondsAfterFinished: 604800
  template:
    metadata:
      labels:
        app.kubernetes.io/name: covey-build
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: build
          image: covey
          command:
            - sh
            - -euc
            - |
              target="/versions/$INDEX_VERSION"
              if [ -e "$target" ]; then
                echo "Error: Version $INDEX_VERSION exists, and versions never change. Choose a new one." >&2
                exit 1
              fi
              covey build "$@" --out /work/main.covey
              draft=$(mktemp -d /versions/.draft.XXXXXX)
              trap 'rm -rf "$draft"' EXIT
              cp /work/main.covey "$draft"
              covey verify "$draft/main.covey"
              chmod 444 "$draft/main.covey"
              chmod 755 "$draft"
              sync "$draft/main.covey"
              mv -T "$draft" "$target"
            - build
          # The corpus and options of `covey build`.
          args: [/corpus/corpus.jsonl, --workers=4]
          env:
            - name: INDEX_VERSION
              valueFrom:
                fieldRef: {fieldPath: "metadata.annotations['covey/index-version']"}
          resources:
            requests: {cpu: "4", memory: 8Gi}
            limits: {memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: corpus, mountPath: /corpus, readOnly: true}
            - {name: versions, mountPath: /versions}
            - {name: work, mountPath: /work}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: corpus
          persistentVolumeClaim: {claimName: covey-corpus, readOnly: true}
        - name: versions
          persistentVolumeClaim: {claimName: covey-versions}
        - {name: work, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
