apiVersion: apps/v1
kind: Deployment
metadata:
  name: footpath-balancer
spec:
  selector:
    matchLabels: {app: footpath-balancer}
  template:
    metadata:
      labels: {app: footpath-balancer}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 99
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: config
          configMap: {name: footpath-balancer}
      containers:
        - name: haproxy
          image: haproxy:3.2
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            # HAProxy's resolver uses no search domains.
            - {name: REPLICAS, value: footpath-replicas.$(NAMESPACE).svc.cluster.local}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: probes, containerPort: 8404}
          volumeMounts:
            - {name: config, mountPath: /usr/local/etc/haproxy, readOnly: true}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {cpu: "2", memory: 1Gi}
          readinessProbe:
            httpGet: {path: /healthz, port: probes}
          livenessProbe:
            tcpSocket: {port: probes}
          lifecycle:
            # Until the service has stopped sending it new connections.
            preStop:
              exec: {command: [sleep, "5"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: footpath
spec:
  selector: {app: footpath-balancer}
  ports:
    - {name: grpc, port: 50051, appProtocol: kubernetes.io/h2c}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: footpath-balancer
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: footpath-balancer}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: footpath-balancer
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: footpath-balancer}
  minReplicas: 2
  maxReplicas: 12
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
