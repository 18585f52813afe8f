# Three nodes, three ZooKeepers and HAProxy on one machine. In the deploy/ of an unpacked distribution:
#   docker compose up --build --detach
#   docker compose cp setup:/setup/client .
#   ../bin/pawl nodes --profile client/profile.yaml
name: pawl

x-pawl: &pawl
  image: pawl
  pull_policy: never
  init: true
  restart: unless-stopped
  depends_on:
    setup: {condition: service_completed_successfully}

x-node: &node
  <<: *pawl
  # Longer than the setting shutdown-grace.
  stop_grace_period: 90s

x-zookeeper: &zookeeper
  <<: *pawl
  command: zookeeper

services:
  setup:
    image: pawl
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args: [BASE]
    user: root
    entrypoint: [sh, -ec]
    command:
      - >
        pawl init --dir /setup --storage /mnt/pawl --host node1,node2,node3 --address localhost
        --zookeeper zookeeper1:2181,zookeeper2:2181,zookeeper3:2181 --set zookeeper-dir=/var/lib/pawl/zookeeper;
        cp /setup/client/ca.crt /haproxy;
        chown -R pawl:pawl /setup/hosts;
        chown pawl:pawl /mnt/pawl /mnt/pawl/* /mnt/pawl/users/* /work
    volumes:
      - setup:/setup
      - node1:/setup/hosts/node1
      - node2:/setup/hosts/node2
      - node3:/setup/hosts/node3
      - haproxy:/haproxy
      - storage:/mnt/pawl
      - work:/work

  zookeeper1:
    <<: *zookeeper
    environment: {PAWL_ZOOKEEPER_ID: 1}
    volumes: ["node1:/etc/pawl:ro", "zookeeper1:/var/lib/pawl"]
  zookeeper2:
    <<: *zookeeper
    environment: {PAWL_ZOOKEEPER_ID: 2}
    volumes: ["node2:/etc/pawl:ro", "zookeeper2:/var/lib/pawl"]
  zookeeper3:
    <<: *zookeeper
    environment: {PAWL_ZOOKEEPER_ID: 3}
    volumes: ["node3:/etc/pawl:ro", "zookeeper3:/var/lib/pawl"]

  # Deploy folders with --work-dir /work.
  node1:
    <<: *node
    volumes: ["node1:/etc/pawl:ro", "storage:/mnt/pawl", "work:/work"]
  node2:
    <<: *node
    volumes: ["node2:/etc/pawl:ro", "storage:/mnt/pawl", "work:/work"]
  node3:
    <<: *node
    volumes: ["node3:/etc/pawl:ro", "storage:/mnt/pawl", "work:/work"]

  haproxy:
    image: ${HAPROXY_IMAGE:-haproxy:lts}
    command: [haproxy, -f, /usr/local/etc/haproxy/haproxy.cfg]
    restart: unless-stopped
    depends_on: [node1, node2, node3]
    ports: ["127.0.0.1:7450:7450", "127.0.0.1:7451:7451"]
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro", "haproxy:/etc/pawl:ro"]

volumes:
  setup:
  storage:
  work:
  haproxy:
  node1:
  node2:
  node3:
  zookeeper1:
  zookeeper2:
  zookeeper3:
