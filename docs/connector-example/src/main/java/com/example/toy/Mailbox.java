package com.example.toy;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Host;
import dev.pawl.spi.Key;
import dev.pawl.spi.location.FilePattern;
import dev.pawl.spi.stream.Delivery;
import dev.pawl.spi.stream.Stream;
import dev.pawl.spi.stream.StreamReader;
import dev.pawl.spi.stream.Subscription;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * A stream whose queues are directories, with a file for each message: {@code {mailbox: /srv/mail}}. It has one reader.
 */
public final class Mailbox implements Stream {
    @Override
    public String name() {
        return "mailbox";
    }

    @Override
    public List<Key<String>> addressKeys() {
        return List.of(Key.text("mailbox", "The directory that holds the queues."));
    }

    @Override
    public StreamReader read(Endpoint endpoint, Subscription subscription, Host host) {
        Path queue = host.workDirectory()
                .resolve(endpoint.address())
                .resolve(subscription.from().name());
        host.checkReach(queue);
        return new Inbox(queue, new HashSet<>());
    }

    /** A message's id is its file's name, which no other may ever have. */
    private record Inbox(Path queue, Set<Path> polled) implements StreamReader {
        @Override
        public Delivery poll(long millis) throws IOException {
            Optional<Path> next = FilePattern.matching(queue.resolve("*"), Integer.MAX_VALUE).stream()
                    .filter(file -> !polled.contains(file))
                    .findFirst();
            if (next.isEmpty()) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
                return null;
            }
            polled.add(next.get());
            return Delivery.of(next.get().getFileName().toString(), Files.readString(next.get()));
        }

        @Override
        public void acknowledge() throws IOException {
            for (Path file : polled) {
                Files.deleteIfExists(file);
            }
            polled.clear();
        }

        @Override
        public void close() {}
    }
}
