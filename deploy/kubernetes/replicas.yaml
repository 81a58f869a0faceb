apiVersion: apps/v1
kind: Deployment
metadata:
  name: footpath
spec:
  selector:
    matchLabels: {app: footpath}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  template:
    metadata:
      labels: {app: footpath}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      automountServiceAccountToken: false
      # Kubernetes would add FOOTPATH_ variables of its own, after the service's name.
      enableServiceLinks: false
      # The shutdown delay, the five seconds of grace, and some to spare.
      terminationGracePeriodSeconds: 20
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: footpath}
      containers:
        - name: footpath
          image: footpath
          # No files: every scene comes from the store.
          args: [serve]
          envFrom:
            - secretRef: {name: footpath}
          env:
            - {name: FOOTPATH_METRICS_LISTEN, value: "0.0.0.0:9090"}
            - {name: FOOTPATH_LOG_FORMAT, value: json}
            - {name: FOOTPATH_SHUTDOWN_DELAY, value: 8s}
            # Clients that balance for themselves look the replicas up again when they reconnect.
            - {name: FOOTPATH_MAX_CONNECTION_AGE, value: 5m}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9090}
          resources:
            requests: {cpu: "4", memory: 4Gi}
            limits: {cpu: "4", memory: 4Gi}
          # The ports open once every scene is compiled. No probe depends on the database.
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
# Resolves to every ready replica, for the balancer and for clients that balance for themselves.
apiVersion: v1
kind: Service
metadata:
  name: footpath-replicas
spec:
  clusterIP: None
  selector: {app: footpath}
  ports:
    - {name: grpc, port: 50051, appProtocol: kubernetes.io/h2c}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: footpath
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: footpath}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: footpath
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: footpath}
  minReplicas: 3
  maxReplicas: 24
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
