# Build the image from the Dockerfile beside this file, push it, and put its name below. Then:
#   kubectl create secret generic hapax --from-literal=store=postgres://... --from-literal=token=$(openssl rand -hex 32)
#   kubectl apply --filename kubernetes.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: hapax
data:
  hapax.yaml: |
    # After SIGTERM it fails /readyz and goes on serving for this long, while the Service stops sending to it.
    drainDelayMs: 5000
    # A pod is ready only when it holds a reservation for each of these.
    generators:
      app: { kind: snowflake }
      tickets: { kind: sequence, start: 1000 }
---
# No StatefulSet and no volume: a pod gets its worker number from the store, and keeps nothing.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hapax
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: hapax }
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  template:
    metadata:
      labels: { app.kubernetes.io/name: hapax }
    spec:
      # Otherwise the Service below would set HAPAX_PORT to tcp://ADDRESS:4272, and Hapax reads that variable.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: hapax }
      containers:
        - name: hapax
          image: registry.example.com/hapax:0.3.0
          args: [serve, --config, /etc/hapax/hapax.yaml]
          env:
            - name: HAPAX_STORE
              valueFrom:
                secretKeyRef: { name: hapax, key: store }
            - name: HAPAX_TOKEN
              valueFrom:
                secretKeyRef: { name: hapax, key: token }
          ports:
            - { name: http, containerPort: 4272 }
          # It never depends on the store. A restart in an outage would throw away the IDs in hand.
          livenessProbe:
            httpGet: { path: /livez, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/hapax, readOnly: true }
      volumes:
        - name: config
          configMap: { name: hapax }
---
apiVersion: v1
kind: Service
metadata:
  name: hapax
spec:
  selector: { app.kubernetes.io/name: hapax }
  ports:
    - { name: http, port: 4272, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hapax
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: hapax }
