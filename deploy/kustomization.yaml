# Replicas on a PostgreSQL of yours, behind the service `footpath`.
#
#   kubectl create secret generic footpath --from-literal=FOOTPATH_STORE='postgres://...' \
#       --from-literal=FOOTPATH_WRITE_TOKEN="$(openssl rand -hex 32)"
#   kubectl apply -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes/replicas.yaml
  - kubernetes/balancer.yaml
configMapGenerator:
  - name: footpath-balancer
    files: [haproxy.cfg]
images:
  - name: footpath
    # Where you pushed the image that the Dockerfile builds.
    newName: registry.example.com/footpath
    newTag: 0.1.0
