package dev.pawl.gateway;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import dev.pawl.wire.PasswordHash;
import io.grpc.Status;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/**
 * Checks passwords so that guessing is slow and everything else is fast.
 *
 * <p>The checks for one name from one address take turns. The last right password is remembered, so only its first use
 * pays for the hash. After a few wrong ones each turn begins with a growing wait, also for the right password, or its
 * quick answer would give it away. The last wrong password is remembered too: a forgotten job that repeats it learns
 * nothing, and slows nobody.
 */
final class PasswordChecks {
    private static final int FREE_FAILURES = 3;
    private static final Duration FIRST_WAIT = Duration.ofMillis(250);
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(4);
    private static final Duration FORGIVEN_AFTER = Duration.ofMinutes(5);
    private static final int MOST_WAITING = 64;

    enum Verdict {
        RIGHT,
        WRONG,
        WRONG_AGAIN
    }

    private final String pepper = PasswordHashes.generate();
    private final LoadingCache<List<String>, Turns> turns =
            CacheBuilder.newBuilder().maximumSize(10_000).build(CacheLoader.from(Turns::new));

    /** Hashing never takes more than one core from the node's work. */
    private final Semaphore hashing = new Semaphore(1, true);

    Verdict check(String name, String address, PasswordHash stored, String password) {
        return check(name, address, stored.getSalt(), password, () -> hashMatches(stored, password));
    }

    /** @param version what is remembered holds while this is the same */
    Verdict check(String name, String address, ByteString version, String password, BooleanSupplier matches) {
        return turns.getUnchecked(List.of(name.toLowerCase(Locale.ROOT), address))
                .check(PasswordHashes.digest(pepper + password).concat(version), matches);
    }

    private boolean hashMatches(PasswordHash stored, String password) {
        refuseIfCrowded(hashing.getQueueLength());
        hashing.acquireUninterruptibly();
        try {
            return PasswordHashes.matches(stored, password);
        } finally {
            hashing.release();
        }
    }

    private static void refuseIfCrowded(int waiting) {
        if (waiting >= MOST_WAITING) {
            throw Status.UNAVAILABLE
                    .withDescription("too many logins are waiting")
                    .asRuntimeException();
        }
    }

    private final class Turns {
        private final ReentrantLock lock = new ReentrantLock();
        private ByteString right = ByteString.EMPTY;
        private ByteString wrong = ByteString.EMPTY;
        private int failures;
        private long lastFailure = System.nanoTime();

        Verdict check(ByteString fingerprint, BooleanSupplier matches) {
            refuseIfCrowded(lock.getQueueLength());
            lock.lock();
            try {
                if (PasswordHashes.same(fingerprint, wrong)) {
                    return Verdict.WRONG_AGAIN;
                }
                waitOutFailures();
                if (PasswordHashes.same(fingerprint, right) || matches.getAsBoolean()) {
                    right = fingerprint;
                    return Verdict.RIGHT;
                }
                wrong = fingerprint;
                failures++;
                lastFailure = System.nanoTime();
                return Verdict.WRONG;
            } finally {
                lock.unlock();
            }
        }

        /** Only time forgives: behind a load balancer, a guesser shares an address with the rightful user. */
        private void waitOutFailures() {
            Duration quiet = Duration.ofNanos(System.nanoTime() - lastFailure);
            if (quiet.compareTo(FORGIVEN_AFTER) > 0) {
                failures = 0;
            }
            if (failures >= FREE_FAILURES) {
                long wait = FIRST_WAIT.toMillis() << Math.min(failures - FREE_FAILURES, 10);
                Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(Math.min(wait, LONGEST_WAIT.toMillis()))
                        .minus(quiet));
            }
        }
    }
}
