package dev.pawl.coordination;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pawl.coordination.Znodes.Entry;
import dev.pawl.coordination.Znodes.Folder;
import dev.pawl.threads.Threads;
import dev.pawl.wire.Member;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.apache.zookeeper.KeeperException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This node's place in the cluster: who the members are, who leads, and the znode that renews its lease.
 *
 * <p>One thread compares the znodes with what they should be, and mends them, after every change. So starting, an
 * expired zkSession, a ZooKeeper that came back empty and a znode that somebody deleted are all one case. While
 * ZooKeeper is away, the last known members and leader stand.
 */
public final class Coordination implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Coordination.class);
    private static final long TOMBSTONE_POLL_MILLIS = 40;
    private static final long RETRY_MILLIS = 100;

    private record View(List<Member> members, Optional<Member> leader) {}

    private record LeaseZnode(Member member, String path) {}

    private final ZooKeeperSettings settings;
    private final Predicate<String> hasTombstone;
    private final Znodes znodes;
    private final ZooKeeperServers servers;
    private final Semaphore changed = new Semaphore(1);
    private final Thread thread = Threads.named("coordination").newThread(this::run);
    // Apart from the other thread, so that storage that hangs does not stop elections.
    private final ScheduledExecutorService tombstonePoll =
            Executors.newSingleThreadScheduledExecutor(Threads.named("tombstones"));
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private final List<Candidate> candidates = new CopyOnWriteArrayList<>();
    private final Set<String> dead = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean requeue = new AtomicBoolean();

    private volatile Member self;
    private volatile View view = new View(List.of(), Optional.empty());
    private volatile @Nullable LeaseZnode lease;
    private volatile boolean standing = true;
    private volatile boolean admitted = true;
    private volatile boolean closed;

    // Only the coordination thread uses these.
    private boolean elected;
    private String lastProblem = "";

    /**
     * @param node this node's name and addresses; its incarnation is made here
     * @param hasTombstone whether storage holds proof that an incarnation is dead
     */
    public Coordination(ZooKeeperSettings settings, Member node, Predicate<String> hasTombstone) {
        this.settings = settings;
        this.servers = new ZooKeeperServers(settings.connect());
        this.hasTombstone = hasTombstone;
        this.self = withNewIncarnation(node);
        this.znodes = new Znodes(settings, changed::release);
    }

    /** Joins the cluster and the election, in the background. The node's gRPC port should be serving by now. */
    public void start() {
        znodes.start();
        thread.start();
        tombstonePoll.scheduleWithFixedDelay(this::lookForTombstones, 0, TOMBSTONE_POLL_MILLIS, MILLISECONDS);
    }

    /** This node, with its current incarnation. */
    public Member self() {
        return self;
    }

    /** The last known members, this node included, by name. */
    public List<Member> members() {
        return view.members();
    }

    /** The last known winner of the election. It may not be serving yet, or any more. */
    public Optional<Member> leader() {
        return view.leader();
    }

    public ZooKeeperServers servers() {
        return servers;
    }

    public boolean isConnected() {
        return znodes.isConnected();
    }

    /** Calls the listener, on a thread that it should not hold up, after the members or the leader have changed. */
    public void addListener(Runnable listener) {
        listeners.add(listener);
    }

    public void removeListener(Runnable listener) {
        listeners.remove(listener);
    }

    /** Call this before {@link #start}. */
    public void addCandidate(Candidate candidate) {
        candidates.add(candidate);
    }

    /** Until {@link #admit}, this node is a member that is no candidate and takes no work. Call it before the start. */
    public void holdBack() {
        admitted = false;
    }

    public void admit() {
        admitted = true;
        changed.release();
        listeners.forEach(Coordination::announce);
    }

    public boolean isAdmitted() {
        return admitted;
    }

    /**
     * Sends this node to the back of the election, as soon as ZooKeeper can be reached. A master calls it when it has
     * stepped down by itself. A node that is alone is elected again at once.
     */
    public void requeue() {
        requeue.set(true);
        changed.release();
    }

    /** Leaves the election for good but stays a member, so that a node can hand over and then finish its work. */
    public void withdraw() {
        standing = false;
        changed.release();
    }

    /** Removes a dead incarnation's znodes, in the background. Those with a tombstone are removed unasked. */
    public void remove(String incarnation) {
        if (dead.add(incarnation)) {
            changed.release();
        }
    }

    /**
     * Whether ZooKeeper confirms, now, that the incarnation has no znode, and so can never again renew its lease there.
     * A master asks this before it writes a revocation, since {@link #members} may be stale. Blocks, for up to a
     * zkSession timeout; false if ZooKeeper cannot say.
     */
    public boolean isGone(String incarnation) {
        try {
            znodes.catchUp();
            return znodes.list(Folder.LEASES).stream().noneMatch(entry -> entry.belongsTo(incarnation))
                    && znodes.list(Folder.MEMBERS).stream().noneMatch(entry -> entry.belongsTo(incarnation));
        } catch (Exception e) {
            LOG.debug("ZooKeeper cannot say whether {} is gone", incarnation, e);
            return false;
        }
    }

    /**
     * Whether the incarnation's one lease znode has been made. It takes no work before, or it could be revoked for
     * lacking a znode that appears later.
     */
    public boolean hasJoined(String incarnation) {
        LeaseZnode znode = lease;
        return znode != null && znode.member().getIncarnation().equals(incarnation);
    }

    /** Writes to the incarnation's lease znode. Blocks; false if it is gone, or ZooKeeper cannot be reached. */
    public boolean renewLease(String incarnation) {
        LeaseZnode znode = lease;
        if (znode == null || !znode.member().getIncarnation().equals(incarnation) || !isConnected()) {
            return false;
        }
        try {
            znodes.write(znode.path(), znode.member());
            return true;
        } catch (Exception e) {
            LOG.debug("The lease znode of {} was not written", incarnation, e);
            return false;
        }
    }

    /** Ends this node's incarnation and begins another, which joins at the back of the election. */
    public Member reincarnate() {
        Member previous = self;
        self = withNewIncarnation(previous);
        dead.add(previous.getIncarnation());
        changed.release();
        return self;
    }

    /** Ends the zkSession, which removes this node's znodes at once. */
    @Override
    public void close() {
        closed = true;
        tombstonePoll.shutdownNow();
        changed.release();
        znodes.close();
    }

    private void run() {
        boolean settled = true;
        while (!closed) {
            try {
                changed.tryAcquire(settled ? 1000 : RETRY_MILLIS, MILLISECONDS);
                changed.drainPermits();
                settled = !closed && isConnected();
                if (settled) {
                    reconcile();
                }
                lastProblem = "";
            } catch (KeeperException.NoNodeException e) {
                // A peer left while it was being read.
                changed.release();
            } catch (KeeperException.NoAuthException e) {
                settled = true;
                report("the znodes were made with another cluster secret; give every node the same one");
            } catch (Exception e) {
                settled = false;
                report(e.toString());
            }
        }
    }

    private void report(String problem) {
        if (!closed && !problem.equals(lastProblem)) {
            LOG.warn("ZooKeeper at {}: {}", settings, problem);
        }
        lastProblem = problem;
    }

    private void reconcile() throws Exception {
        Member me = self;
        boolean joining = !hasJoined(me.getIncarnation());
        // One view of the dead, and their leases first: a node that has left the election has left altogether.
        Set<String> buried = Set.copyOf(dead);
        for (Folder folder : List.of(Folder.LEASES, Folder.MEMBERS, Folder.ELECTION)) {
            for (Entry entry : znodes.list(folder)) {
                boolean predecessor = joining && entry.member().getName().equals(me.getName());
                if (predecessor || buried.contains(entry.member().getIncarnation())) {
                    znodes.delete(entry);
                }
            }
        }
        if (joining) {
            lease = new LeaseZnode(me, znodes.add(Folder.LEASES, me));
        }
        if (requeue.getAndSet(false)) {
            elected = false;
            try {
                keep(Folder.ELECTION, me, false);
            } catch (Exception e) {
                requeue.set(true);
                throw e;
            }
        }
        boolean alive = !buried.contains(me.getIncarnation());
        keep(Folder.MEMBERS, me, alive);
        keep(Folder.ELECTION, me, alive && standing && admitted);
        publish(me, joining);
    }

    /** Leaves the folder with one znode for this incarnation, in this zkSession, or with none. */
    private void keep(Folder folder, Member me, boolean wanted) throws Exception {
        long zkSession = znodes.zkSession();
        List<Entry> mine = znodes.list(folder).stream()
                .filter(entry -> entry.belongsTo(me.getIncarnation()))
                .toList();
        if (wanted && mine.stream().noneMatch(entry -> entry.zkSession() == zkSession)) {
            znodes.add(folder, me);
        }
        for (Entry entry : mine) {
            if (!wanted || entry.zkSession() != zkSession) {
                znodes.delete(entry);
            }
        }
    }

    private void publish(Member me, boolean joined) throws Exception {
        List<Member> members = znodes.list(Folder.MEMBERS).stream()
                .map(Entry::member)
                .distinct()
                .sorted(Comparator.comparing(Member::getName))
                .toList();
        Optional<Member> leader =
                znodes.list(Folder.ELECTION).stream().map(Entry::member).findFirst();
        View previous = view;
        view = new View(members, leader);
        if (!leader.equals(previous.leader())) {
            LOG.info("The election is led by {}", leader.map(Member::getName).orElse("nobody"));
        }
        boolean first = leader.filter(me::equals).isPresent();
        if (first && !elected) {
            elected = true;
            candidates.forEach(candidate -> announce(candidate::elected));
        } else if (!first && elected && leader.isPresent()) {
            elected = false;
            candidates.forEach(candidate -> announce(candidate::superseded));
        }
        if (joined || !view.equals(previous)) {
            listeners.forEach(Coordination::announce);
        }
    }

    private static void announce(Runnable listener) {
        try {
            listener.run();
        } catch (RuntimeException e) {
            LOG.error("A listener to the election failed", e);
        }
    }

    private void lookForTombstones() {
        for (Member member : members()) {
            String incarnation = member.getIncarnation();
            try {
                if (!dead.contains(incarnation) && hasTombstone.test(incarnation)) {
                    LOG.info("Node {} ({}) has left a tombstone", member.getName(), incarnation);
                    remove(incarnation);
                }
            } catch (RuntimeException e) {
                LOG.debug("Cannot look for the tombstone of {}", incarnation, e);
            }
        }
    }

    private static Member withNewIncarnation(Member node) {
        String unique = Long.toString(System.currentTimeMillis(), Character.MAX_RADIX)
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
        return node.toBuilder()
                .setIncarnation(node.getName().replaceAll("[^A-Za-z0-9-]", "-") + "-" + unique)
                .build();
    }
}
