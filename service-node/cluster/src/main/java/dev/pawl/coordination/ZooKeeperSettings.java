package dev.pawl.coordination;

import java.time.Duration;

/**
 * How to reach a cluster's znodes.
 *
 * @param connect ZooKeeper's connect string, {@code host:port,host:port}, with a chroot if wanted
 * @param clusterId names the cluster's top znode, so that clusters can share an ensemble
 * @param secret the cluster secret; only its holders can read or change the znodes
 * @param zkSessionTimeout how long a silent node keeps its znodes
 */
public record ZooKeeperSettings(String connect, String clusterId, String secret, Duration zkSessionTimeout) {
    @Override
    public String toString() {
        return connect + " (cluster " + clusterId + ")";
    }
}
