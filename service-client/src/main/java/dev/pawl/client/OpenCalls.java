package dev.pawl.client;

import dev.pawl.v1.Call;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.UUID;

/** Numbers one client's starts, and knows below which number it will send none again. */
final class OpenCalls {
    private final String client = UUID.randomUUID().toString();
    private final NavigableSet<Long> open = new TreeSet<>();
    private long next;

    synchronized Call open() {
        open.add(next);
        return Call.newBuilder()
                .setClient(client)
                .setNumber(next++)
                .setOverBelow(open.first())
                .build();
    }

    synchronized void close(Call call) {
        open.remove(call.getNumber());
    }
}
