package dev.pawl.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import com.google.common.util.concurrent.MoreExecutors;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Timestamp;
import com.google.protobuf.util.JsonFormat;
import com.google.protobuf.util.Timestamps;
import dev.pawl.api.Troubles;
import dev.pawl.storage.DurableFiles;
import dev.pawl.threads.Threads;
import dev.pawl.v1.AuditEvent;
import dev.pawl.v1.ListAuditRequest;
import dev.pawl.v1.ListAuditResponse;
import dev.pawl.wire.Caller;
import io.grpc.Status;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.commons.io.input.ReversedLinesFileReader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The audit trail: lines of JSON in {@code audit/DAY/NODE.v1.jsonl}, so that each file has one writer. An event is
 * synced before its call is answered, and those that come during one sync share the next.
 */
final class Audit implements AutoCloseable {
    static final String DONE = "DONE";
    static final String UNKNOWN = "UNKNOWN";

    private static final Logger LOG = LoggerFactory.getLogger(Audit.class);
    private static final String SUFFIX = ".v1.jsonl";
    private static final Duration TRUSTED_FOR = Duration.ofMillis(100);
    private static final int MOST_UNWRITTEN = 10_000;

    private final Path directory;
    private final String node;
    private final InstantSource clock;
    private final Counter lost;
    private final ExecutorService writer = Executors.newSingleThreadExecutor(Threads.named("audit"));
    private final Queue<Pending> pending = new ConcurrentLinkedQueue<>();
    private volatile long trustedUntil = System.nanoTime();
    // Only the writer's thread uses these.
    private final List<String> unwritten = new ArrayList<>();
    private String wholeDay = "";

    /** @param event none where storage is only tried */
    private record Pending(Optional<Supplier<AuditEvent.Builder>> event, CompletableFuture<Void> safe) {}

    Audit(Path directory, String node, InstantSource clock, MeterRegistry meters) {
        this.directory = directory;
        this.node = node;
        this.clock = clock;
        this.lost = meters.counter("pawl.audit.failures");
    }

    /**
     * Completes when the event is safe. One that storage refuses goes to the node's log, and is written when storage
     * lets it be. The event is made on the writer's thread, as the caller may be the master's.
     */
    CompletableFuture<Void> record(Supplier<AuditEvent.Builder> event) {
        return submit(Optional.of(event));
    }

    /** Blocks. What was done cannot be undone, so no change should begin while its event could not be written. */
    void checkWritable() {
        if (System.nanoTime() - trustedUntil >= 0) {
            submit(Optional.empty()).join();
        }
    }

    private CompletableFuture<Void> submit(Optional<Supplier<AuditEvent.Builder>> event) {
        Pending next = new Pending(event, new CompletableFuture<>());
        pending.add(next);
        try {
            writer.execute(this::writePending);
        } catch (RejectedExecutionException closed) {
            next.safe().completeExceptionally(unavailable(node + Troubles.SHUTTING_DOWN));
        }
        return next.safe();
    }

    private void writePending() {
        List<Pending> batch = new ArrayList<>();
        for (Pending next = pending.poll(); next != null; next = pending.poll()) {
            batch.add(next);
        }
        if (batch.isEmpty()) {
            return;
        }
        Instant now = clock.instant();
        List<String> lines = new ArrayList<>();
        try {
            for (Pending each : batch) {
                if (each.event().isPresent()) {
                    lines.add(line(each.event().get().get()));
                }
            }
            unwritten.addAll(lines);
            append(LocalDate.ofInstant(now, ZoneOffset.UTC).toString());
            trustedUntil = System.nanoTime() + TRUSTED_FOR.toNanos();
            batch.forEach(each -> each.safe().complete(null));
        } catch (IOException | RuntimeException e) {
            trustedUntil = System.nanoTime();
            lost.increment();
            lines.forEach(line -> LOG.error("The audit trail cannot be written ({}); it lacks {}", e, line));
            unwritten
                    .subList(Math.min(unwritten.size(), MOST_UNWRITTEN), unwritten.size())
                    .clear();
            batch.forEach(each -> each.safe()
                    .completeExceptionally(
                            unavailable(node + Troubles.AUDIT + ", so it acknowledges no change: " + e)));
        }
    }

    private String line(AuditEvent.Builder event) throws IOException {
        Instant now = clock.instant();
        event.setNode(node)
                .setTime(Timestamp.newBuilder().setSeconds(now.getEpochSecond()).setNanos(now.getNano()));
        return JsonFormat.printer().omittingInsignificantWhitespace().print(event);
    }

    /** The file is opened anew each time: one that has been moved or deleted would take events in silence. */
    private void append(String day) throws IOException {
        if (!Files.isDirectory(directory)) {
            throw new NoSuchFileException(directory.toString());
        }
        Path file = DurableFiles.createDirectories(directory.resolve(day)).resolve(node + SUFFIX);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
            if (!unwritten.isEmpty()) {
                boolean fresh = channel.size() == 0;
                // Unless this process has just ended it, the last line may have been cut short.
                String start = fresh || wholeDay.equals(day) ? "" : "\n";
                wholeDay = "";
                DurableFiles.write(channel, UTF_8.encode(start + String.join("\n", unwritten) + "\n"));
                DurableFiles.sync(channel);
                if (fresh) {
                    DurableFiles.sync(directory.resolve(day));
                }
                wholeDay = day;
                unwritten.clear();
            }
        }
    }

    private static RuntimeException unavailable(String why) {
        return Status.UNAVAILABLE.withDescription(why).asRuntimeException();
    }

    ListAuditResponse list(Caller caller, ListAuditRequest request) throws IOException {
        int limit = PageSizes.pageSize(request.getLimit());
        Predicate<AuditEvent> wanted =
                event -> (caller.getAllFolders() || caller.getFoldersList().contains(event.getFolder()))
                        && (request.getUser().isEmpty() || request.getUser().equalsIgnoreCase(event.getUser()))
                        && (request.getRunId() == 0 || request.getRunId() == event.getRunId())
                        && Timestamps.compare(event.getTime(), request.getSince()) >= 0
                        && (!request.hasBefore() || Timestamps.compare(event.getTime(), request.getBefore()) < 0);
        List<AuditEvent> events = new ArrayList<>();
        for (Path dayDirectory : Lists.reverse(DurableFiles.list(directory))) {
            String name = String.valueOf(dayDirectory.getFileName());
            if (events.size() >= limit || name.compareTo(dayOf(request.getSince())) < 0) {
                break;
            }
            if (Files.isDirectory(dayDirectory)
                    && (!request.hasBefore() || name.compareTo(dayOf(request.getBefore())) <= 0)) {
                for (Path path : DurableFiles.list(dayDirectory)) {
                    events.addAll(newest(path, wanted, limit));
                }
            }
        }
        events.sort(Comparator.comparing(AuditEvent::getTime, Timestamps.comparator())
                .reversed());
        return ListAuditResponse.newBuilder()
                .addAllEvents(events.subList(0, Math.min(limit, events.size())))
                .build();
    }

    private static List<AuditEvent> newest(Path path, Predicate<AuditEvent> wanted, int limit) throws IOException {
        List<AuditEvent> events = new ArrayList<>();
        try (ReversedLinesFileReader lines = ReversedLinesFileReader.builder()
                .setPath(path)
                .setCharset(UTF_8)
                .get()) {
            for (String line = lines.readLine(); line != null && events.size() < limit; line = lines.readLine()) {
                AuditEvent.Builder event = AuditEvent.newBuilder();
                try {
                    JsonFormat.parser().ignoringUnknownFields().merge(line, event);
                } catch (InvalidProtocolBufferException cutShortOrEmpty) {
                    continue;
                }
                if (wanted.test(event.build())) {
                    events.add(event.build());
                }
            }
        }
        return events;
    }

    private static String dayOf(Timestamp time) {
        return LocalDate.ofInstant(Instant.ofEpochSecond(time.getSeconds()), ZoneOffset.UTC)
                .toString();
    }

    @Override
    public void close() {

        MoreExecutors.shutdownAndAwaitTermination(writer, Duration.ofSeconds(2));
    }
}
