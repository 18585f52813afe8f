package dev.pawl.session.context;

import dev.pawl.wire.MemoryWish;

/** What one attempt holds of its node's memory for mappings. It asks when it first needs some. */
public final class SessionMemory {
    private final Supervisor supervisor;
    private final long unshared;
    private MemoryWish wish = MemoryWish.SHARE;
    private long bytes;

    /** @param unshared what it gets if nobody shares memory out */
    SessionMemory(Supervisor supervisor, long unshared) {
        this.supervisor = supervisor;
        this.unshared = unshared;
    }

    /** Says what it will ask for. */
    public synchronized void want(MemoryWish next) {
        wish = next;
    }

    public synchronized long bytes() {
        if (bytes == 0) {
            bytes = supervisor.memory(wish).orElse(unshared);
        }
        return bytes;
    }

    /** Waits for all that the node can give, and says whether that is more than it had. */
    public synchronized boolean grow() {
        long before = bytes;
        if (wish != MemoryWish.SHARE) {
            return false;
        }
        wish = MemoryWish.ALL;
        bytes = 0;
        return bytes() > before;
    }

    /** Call it when no mapping is open. */
    public synchronized void release() {
        if (bytes > 0) {
            supervisor.memory(MemoryWish.NO_MEMORY);
        }
        bytes = 0;
        wish = wish == MemoryWish.ALL ? MemoryWish.SHARE : wish;
    }
}
