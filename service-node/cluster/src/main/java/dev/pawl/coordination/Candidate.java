package dev.pawl.coordination;

/** Hears how this node fares in the election. Calls come in order, on one thread, which they should not hold up. */
public interface Candidate {
    /** This node is first in the election: for the first time, or again after being superseded or requeued. */
    void elected();

    /** This node had been elected, and ZooKeeper now shows another in front. An outage alone never causes it. */
    void superseded();
}
