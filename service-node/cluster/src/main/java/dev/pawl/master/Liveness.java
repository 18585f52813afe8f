package dev.pawl.master;

import dev.pawl.wire.Result;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives up workers that are out of touch. An incarnation goes through these steps, and a tombstone skips to the last:
 *
 * <ol>
 *   <li>out of touch: storage is watched for its tombstone and its results;
 *   <li>condemned: its znode is gone and this master has not heard from it for as long as a zkSession lasts;
 *   <li>revoked: storage says so, and its sessions start elsewhere, since their targets fence them;
 *   <li>dead: its lease and a margin have passed, and its commands start elsewhere too.
 * </ol>
 */
final class Liveness implements Loop.Duty {
    private static final Logger LOG = LoggerFactory.getLogger(Liveness.class);
    /** For the watchdog to kill, and for clocks that run at different rates. */
    private static final long MARGIN_MILLIS = 1000;

    private static final long LONGEST_TICK_MILLIS = 500;

    private record Findings(boolean dead, List<Result> results) {}

    private final Loop loop;
    private final Workers workers;
    private final MasterEnvironment environment;
    private final long silenceMillis;
    private final Set<String> askingZooKeeper = new HashSet<>();
    private long lastTick;

    Liveness(Loop loop, Workers workers, MasterEnvironment environment, Duration silence) {
        this.loop = loop;
        this.workers = workers;
        this.environment = environment;
        this.silenceMillis = silence.toMillis();
        this.lastTick = environment.steadyMillis();
    }

    /** Counts the silence that this node witnessed before it became master. */
    void credit(Map<String, Duration> silences) {
        workers.all()
                .forEach(presence -> presence.silentMillis = silences.getOrDefault(presence.incarnation, Duration.ZERO)
                        .toMillis());
    }

    @Override
    public void tick() {
        long now = environment.steadyMillis();
        long elapsed = Math.min(now - lastTick, LONGEST_TICK_MILLIS);
        lastTick = now;
        for (Presence presence : workers.all()) {
            presence.silentMillis += elapsed;
            if (!presence.isInTouch() && !presence.inquiring) {
                inquire(presence, now);
            }
            if (presence.silentMillis >= silenceMillis
                    && !presence.condemned
                    && askingZooKeeper.add(presence.incarnation)) {
                askZooKeeper(presence);
            }
        }
    }

    private void askZooKeeper(Presence presence) {
        loop.offLoop(
                "ask ZooKeeper for " + presence.incarnation,
                () -> environment.hasLeftZooKeeper(presence.incarnation),
                gone -> {
                    askingZooKeeper.remove(presence.incarnation);
                    if (gone.orElse(false) && presence.silentMillis >= silenceMillis && !presence.condemned) {
                        LOG.warn(
                                "Revoking {}: its znode is gone, and it has been silent for {} ms",
                                presence.incarnation,
                                presence.silentMillis);
                        presence.condemned = true;
                        workers.disconnect(presence, "this incarnation has been given up");
                    }
                });
    }

    private void inquire(Presence presence, long now) {
        presence.inquiring = true;
        boolean revoking = presence.condemned && presence.revokedAt.isEmpty();
        long leaseMillis = workers.stateOf(presence).getLeaseMillis() + MARGIN_MILLIS;
        boolean lapsed = presence.revokedAt.isPresent() && now - presence.revokedAt.getAsLong() >= leaseMillis;
        loop.offLoop(
                "look up " + presence.incarnation + " on storage",
                () -> {
                    if (revoking) {
                        environment.revoke(presence.incarnation);
                    }
                    // In this order: whatever it finished before it died is stored by the time that it is dead.
                    boolean dead = lapsed || environment.hasTombstone(presence.incarnation);
                    return new Findings(dead, environment.storedResults(presence.incarnation));
                },
                found -> {
                    presence.inquiring = false;
                    found.ifPresent(findings -> act(presence, findings, revoking));
                });
    }

    private void act(Presence presence, Findings findings, boolean revoked) {
        findings.results().forEach(result -> workers.reported(presence, result));
        if (revoked) {
            presence.revokedAt = OptionalLong.of(environment.steadyMillis());
        }
        if (findings.dead()) {
            LOG.info("{} is dead, and what it had not finished is recovered", presence.incarnation);
            presence.condemned = true;
        }
        if (revoked || findings.dead()) {
            workers.lost(presence, findings.dead());
        }
    }
}
