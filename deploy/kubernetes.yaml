# Stateless replicas on a PostgreSQL that you provide. Create the Secret and name your image first: docs/deployment.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: voxgate
spec:
  replicas: 3
  # A pod of a release with another engine is ready only once the old pods have stopped. A rolling update stops
  # them only once the new ones are ready, so it would wait for ever.
  strategy:
    type: Recreate
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: voxgate
  template:
    metadata:
      labels: *labels
    spec:
      # Otherwise the Service below would set VOXGATE_PORT to tcp://…
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: voxgate
          image: registry.example/voxgate:0.2.0
          ports:
            - {name: http, containerPort: 8000}
          # Each secret is named, so that a missing one stops the pod. A key generated here would be lost with the pod.
          env:
            - name: VOXGATE_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: voxgate, key: database-url}
            - name: VOXGATE_ADMIN_KEY
              valueFrom:
                secretKeyRef: {name: voxgate, key: admin-key}
            - name: VOXGATE_ENCRYPTION_KEY
              valueFrom:
                secretKeyRef: {name: voxgate, key: encryption-key}
            # Each new pod downloads CAM++. Named, and not `auto`, so that all pods run one encoder or do not start.
            # With no way out to the internet, mount the ONNX file and give its path, or set `none`.
            - {name: VOXGATE_NEURAL_MODEL, value: campplus}
            - {name: VOXGATE_WORKERS, value: "2"}
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {memory: 4Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 5
          # Not /readyz: a restart mends neither a database that is down nor a rebuild that is under way.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          lifecycle:
            preStop: # keep answering until the Service has stopped sending requests here
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /data, subPath: data}
            - {name: scratch, mountPath: /models, subPath: models}
            - {name: scratch, mountPath: /tmp, subPath: tmp}
      volumes:
        - {name: scratch, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: voxgate
spec:
  selector:
    app.kubernetes.io/name: voxgate
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: voxgate
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: voxgate
