package dev.pawl.peers;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One way to run the workloads. As a program it reads a workload and its size from each line of its input, and answers
 * with the seconds that it took and the commands that succeeded.
 */
abstract class Peer {
    static final int SLOTS = 16;

    private static final AtomicInteger SUCCESSES = new AtomicInteger();
    private static final Semaphore FREE_SLOTS = new Semaphore(SLOTS);

    private final ExecutorService clients = Executors.newFixedThreadPool(SLOTS);

    public static void main(String[] arguments) throws Exception {
        Peer peer = switch (arguments[0]) {
            case "dbos" -> new DbosPeer(arguments[1], arguments[2], arguments[3]);
            case "restate" -> new RestatePeer(arguments[1], arguments[2]);
            default -> new BareSpawns();
        };
        BufferedReader input = new BufferedReader(new java.io.InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            int size = Integer.parseInt(line.split(" ")[1]);
            SUCCESSES.set(0);
            long began = System.nanoTime();
            switch (line.split(" ")[0]) {
                case "chain" -> peer.chain(size);
                case "parallel" -> peer.parallel(size);
                default -> peer.each(size, () -> peer.chain(3));
            }
            System.out.println("result " + (System.nanoTime() - began) / 1e9 + " " + SUCCESSES.get());
        }
        System.exit(0);
    }

    /** One task: a real process, in one of the slots. */
    static int spawn() throws IOException, InterruptedException {
        FREE_SLOTS.acquire();
        try {
            int code = new ProcessBuilder("/bin/sh", "-c", "true")
                    .inheritIO()
                    .start()
                    .waitFor();
            SUCCESSES.addAndGet(code == 0 ? 1 : 0);
            return code;
        } finally {
            FREE_SLOTS.release();
        }
    }

    /** One run of tasks that follow each other. */
    abstract Object chain(int tasks) throws Exception;

    /** One run of tasks that need not wait for each other. */
    abstract Object parallel(int tasks) throws Exception;

    /** Makes the call this many times, from as many clients as there are slots. */
    Object each(int count, Callable<Object> call) throws Exception {
        for (Future<Object> result : clients.invokeAll(Collections.nCopies(count, call))) {
            result.get();
        }
        return count;
    }

    /** The limit: the processes alone, with nothing recorded. */
    private static final class BareSpawns extends Peer {
        @Override
        Object chain(int tasks) throws Exception {
            for (int i = 0; i < tasks; i++) {
                spawn();
            }
            return tasks;
        }

        @Override
        Object parallel(int tasks) throws Exception {
            return each(tasks, Peer::spawn);
        }
    }
}
