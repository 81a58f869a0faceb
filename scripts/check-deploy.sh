#!/usr/bin/env bash
# Validates deploy/ without a cluster or a container engine, and runs its balancer on loopback.
#
# Needs Linux, docker-compose, kubectl, haproxy, dnsmasq, curl, and kubernetes-validate, which carries the API's schemas.
set -euo pipefail
footpath=$(realpath "${1:?usage: check-deploy.sh BINARY}")
cd "$(dirname "$0")/../deploy"

POSTGRES_PASSWORD=x FOOTPATH_WRITE_TOKEN=x docker-compose -f compose.yaml config --quiet
REPLICAS=localhost haproxy -c -f haproxy.cfg
scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$scratch"' EXIT
kubectl kustomize . >"$scratch/manifests.yaml"
kubernetes-validate --strict "$scratch/manifests.yaml"

# Two replicas that share nothing, so that it shows which of them took each call.
replicas=(127.0.51.2 127.0.51.3)
balancer=127.0.51.1
for host in "${replicas[@]}"; do
    "$footpath" serve --store memory --listen "$host:50051" --metrics-listen "$host:9090" >/dev/null &
    echo "$host replicas.test" >>"$scratch/hosts"
done
dnsmasq --no-daemon --conf-file=/dev/null --no-resolv --no-hosts --addn-hosts="$scratch/hosts" \
    --bind-interfaces --listen-address=127.0.0.1 --port=15353 2>/dev/null &
sed "s/parse-resolv-conf/nameserver own 127.0.0.1:15353/; s/bind :/bind $balancer:/; s/maxconn .*/maxconn 100/" \
    haproxy.cfg >"$scratch/haproxy.cfg"
REPLICAS=replicas.test haproxy -db -f "$scratch/haproxy.cfg" 2>"$scratch/haproxy.log" &
curl --silent --fail --retry 30 --retry-delay 1 --retry-all-errors --output /dev/null --noproxy '*' "http://$balancer:8404/healthz"
# Long enough for a health check that does not work to take a replica out.
sleep 5
"$footpath" push --server "$balancer:50051" ../scenes >/dev/null
for host in "${replicas[@]}"; do
    if ! "$footpath" list --server "$host:50051" | grep -q REVISION; then
        cat "$scratch/haproxy.log" >&2
        echo "None of the calls on one connection reached $host." >&2
        exit 1
    fi
done
curl --silent --show-error --fail --noproxy '*' --json '{}' --output /dev/null "http://$balancer:50051/footpath.v1.SceneService/ListScenes"
watchers() {
    for host in "${replicas[@]}"; do curl --silent --noproxy '*' "http://$host:9090/metrics"; done |
        awk '/^footpath_watchers / { sum += $2 } END { print sum }'
}
has_watchers() {
    for _ in {1..100}; do
        [[ $(watchers) == "$1" ]] && return
        sleep 0.1
    done
    echo "The replicas have $(watchers) watchers, and should have $1." >&2
    return 1
}
printf '\0\0\0\0\2{}' >"$scratch/watch"
curl --silent --noproxy '*' --header 'content-type: application/connect+json' --data-binary "@$scratch/watch" \
    --output /dev/null "http://$balancer:50051/footpath.v1.SceneService/WatchScenes" &
has_watchers 1
kill $!
has_watchers 0
echo "The balancer spreads one connection's calls over both replicas, passes JSON, and ends the streams of clients that have gone."
