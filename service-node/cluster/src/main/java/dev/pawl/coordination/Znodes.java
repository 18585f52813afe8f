package dev.pawl.coordination;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pawl.wire.Member;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.Stat;

/**
 * The cluster's znodes. An incarnation has one ephemeral, sequential znode in each {@link Folder}, named after it.
 * Nothing here retries: the caller looks again and mends what it finds, which also covers an answer that was lost.
 */
final class Znodes implements AutoCloseable {
    enum Folder {
        MEMBERS,
        ELECTION,
        LEASES
    }

    record Entry(String path, Member member, long zkSession, long created) {
        boolean belongsTo(String incarnation) {
            return member.getIncarnation().equals(incarnation);
        }
    }

    private final CuratorFramework curator;
    private final String root;
    private final Watcher watcher;
    // An entry never changes, and its name is never used twice.
    private final Map<Folder, Map<String, Entry>> known = new ConcurrentHashMap<>();

    Znodes(ZooKeeperSettings settings, Runnable changed) {
        int timeout = (int) settings.zkSessionTimeout().toMillis();
        root = "/pawl-" + settings.clusterId();
        watcher = event -> changed.run();
        curator = CuratorFrameworkFactory.builder()
                .connectString(settings.connect())
                .sessionTimeoutMs(timeout)
                .connectionTimeoutMs(Math.min(timeout, 1000))
                .retryPolicy(new RetryNTimes(0, 0))
                .ensembleTracker(false)
                .dontUseContainerParents()
                .authorization("digest", credential(settings.secret()))
                .build();
        curator.getConnectionStateListenable().addListener((client, state) -> changed.run());
    }

    /** ZooKeeper gets its password in the clear, so that must not be the secret that also opens the nodes. */
    private static byte[] credential(String secret) {
        try {
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(("zookeeper:" + secret).getBytes(UTF_8));
            return ("pawl:" + HexFormat.of().formatHex(digest)).getBytes(UTF_8);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    void start() {
        curator.start();
    }

    boolean isConnected() {
        return curator.getZookeeperClient().isConnected();
    }

    long zkSession() throws Exception {
        return curator.getZookeeperClient().getZooKeeper().getSessionId();
    }

    /** Lists a folder, oldest first. Its next change is announced. */
    List<Entry> list(Folder folder) throws Exception {
        List<String> names;
        try {
            names = curator.getChildren().usingWatcher(watcher).forPath(path(folder));
        } catch (KeeperException.NoNodeException e) {
            makeIfAbsent(root);
            makeIfAbsent(path(folder));
            names = curator.getChildren().usingWatcher(watcher).forPath(path(folder));
        }
        Map<String, Entry> cache = known.computeIfAbsent(folder, unused -> new ConcurrentHashMap<>());
        cache.keySet().retainAll(names);
        List<Entry> entries = new ArrayList<>();
        for (String name : names) {
            Entry entry = cache.get(name);
            if (entry == null) {
                String path = path(folder) + "/" + name;
                Stat stat = new Stat();
                Member member =
                        Member.parseFrom(curator.getData().storingStatIn(stat).forPath(path));
                entry = new Entry(path, member, stat.getEphemeralOwner(), stat.getCzxid());
                cache.put(name, entry);
            }
            entries.add(entry);
        }
        entries.sort(Comparator.comparingLong(Entry::created));
        return entries;
    }

    /** Returns the new znode's path. */
    String add(Folder folder, Member member) throws Exception {
        // Sequence numbers start again when ZooKeeper comes back empty; the zkSession keeps the name unique.
        String prefix = path(folder) + "/" + member.getIncarnation() + "_" + Long.toHexString(zkSession()) + "_";
        return curator.create()
                .withMode(CreateMode.EPHEMERAL_SEQUENTIAL)
                .withACL(ZooDefs.Ids.CREATOR_ALL_ACL)
                .forPath(prefix, member.toByteArray());
    }

    void delete(Entry entry) throws Exception {
        curator.delete().quietly().forPath(entry.path());
    }

    /** A write needs a quorum, so unlike a read it cannot be answered from a stale copy. */
    void write(String path, Member member) throws Exception {
        curator.setData().forPath(path, member.toByteArray());
    }

    /** Makes the reads that follow at least as new as this call. */
    void catchUp() throws Exception {
        curator.setData().forPath(root, new byte[0]);
    }

    private void makeIfAbsent(String path) throws Exception {
        try {
            curator.create().withACL(ZooDefs.Ids.CREATOR_ALL_ACL).forPath(path, new byte[0]);
        } catch (KeeperException.NodeExistsException e) {
            // A peer was quicker.
        }
    }

    private String path(Folder folder) {
        return root + "/" + folder.name().toLowerCase(Locale.ROOT);
    }

    @Override
    public void close() {
        curator.close();
    }
}
