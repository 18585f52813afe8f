package dev.pawl.master;

import dev.pawl.wire.ToWorker;

/** The master's end of one worker's stream. */
interface WorkerLink {
    /** Never blocks. A message to a stream that has ended is dropped. */
    void send(ToWorker message);

    /** Ends the stream, so that the worker joins again. Any thread may call it. */
    void close(String why);
}
