package dev.pawl.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.collect.Lists;
import com.google.common.util.concurrent.MoreExecutors;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Timestamp;
import com.google.protobuf.util.JsonFormat;
import com.google.protobuf.util.Timestamps;
import dev.pawl.storage.DurableFiles;
import dev.pawl.threads.Threads;
import dev.pawl.v1.AuditEvent;
import dev.pawl.v1.ListAuditRequest;
import dev.pawl.v1.ListAuditResponse;
import dev.pawl.wire.Caller;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.commons.io.input.ReversedLinesFileReader;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The audit trail: lines of JSON in {@code audit/DAY/NODE.v1.jsonl}, so that each file has one writer. An event is
 * written before its call is answered, and synced within a second.
 */
final class Audit implements AutoCloseable {
    static final String DONE = "DONE";
    static final String UNKNOWN = "UNKNOWN";

    private static final Logger LOG = LoggerFactory.getLogger(Audit.class);
    private static final String SUFFIX = ".v1.jsonl";

    private final Path directory;
    private final String node;
    private final InstantSource clock;
    private final Counter lost;
    private final ScheduledExecutorService writer = Executors.newSingleThreadScheduledExecutor(Threads.named("audit"));

    // Only the writer's thread uses these.
    private @Nullable FileChannel file;
    private String day = "";
    private boolean unsynced;

    Audit(Path directory, String node, InstantSource clock, MeterRegistry meters) {
        this.directory = directory;
        this.node = node;
        this.clock = clock;
        this.lost = meters.counter("pawl.audit.failures");
        writer.scheduleWithFixedDelay(this::sync, 1, 1, SECONDS);
    }

    /**
     * What was done cannot be undone, so an event that storage refuses goes to the node's log, and is no failure. The
     * event is made on the writer's thread, as the caller may be the master's.
     */
    CompletableFuture<Void> record(Supplier<AuditEvent.Builder> event) {
        try {
            return CompletableFuture.runAsync(() -> write(event.get()), writer);
        } catch (RejectedExecutionException closed) {
            return CompletableFuture.failedFuture(closed);
        }
    }

    private void write(AuditEvent.Builder event) {
        Instant now = clock.instant();
        event.setNode(node)
                .setTime(Timestamp.newBuilder().setSeconds(now.getEpochSecond()).setNanos(now.getNano()));
        String line = "";
        try {
            line = JsonFormat.printer().omittingInsignificantWhitespace().print(event);
            DurableFiles.write(fileFor(dayOf(event.getTime())), ByteBuffer.wrap((line + "\n").getBytes(UTF_8)));
            unsynced = true;
        } catch (IOException e) {
            lost.increment();
            LOG.error("The audit trail cannot be written ({}); it lacks {}", e, line);
            closeFile();
        }
    }

    private FileChannel fileFor(String today) throws IOException {
        if (file == null || !today.equals(day)) {
            closeFile();
            Path path = DurableFiles.createDirectories(directory.resolve(today)).resolve(node + SUFFIX);
            file = FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            day = today;
            if (file.size() > 0) {
                // The last line may have been cut short.
                DurableFiles.write(file, ByteBuffer.wrap(new byte[] {'\n'}));
            }
        }
        return file;
    }

    private void sync() {
        try {
            if (unsynced && file != null) {
                unsynced = false;
                DurableFiles.sync(file);
            }
        } catch (IOException e) {
            lost.increment();
            LOG.error("The audit trail cannot be synced: {}", e.toString());
        }
    }

    private void closeFile() {
        sync();
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            LOG.warn("The audit trail was not closed: {}", e.toString());
        }
        file = null;
    }

    ListAuditResponse list(Caller caller, ListAuditRequest request) throws IOException {
        int limit = Limits.pageSize(request.getLimit());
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
        if (!writer.isShutdown()) {
            writer.execute(this::closeFile);
        }
        MoreExecutors.shutdownAndAwaitTermination(writer, Duration.ofSeconds(2));
    }
}
