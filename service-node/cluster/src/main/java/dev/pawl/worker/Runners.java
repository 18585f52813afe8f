package dev.pawl.worker;

import com.google.common.collect.Maps;
import dev.pawl.access.OsUser;
import dev.pawl.access.OsUsers;
import dev.pawl.access.Pinned;
import dev.pawl.storage.LentFiles;
import dev.pawl.storage.UserAreas;
import dev.pawl.v1.Status;
import dev.pawl.wire.Bounds;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An incarnation's session runners. Each is a JVM that holds many sessions of one OS user, since each further JVM would
 * compile the same code again. They are kept warm for a while.
 */
final class Runners {
    private static final Logger LOG = LoggerFactory.getLogger(Runners.class);

    /** The node's own directory is not for another user to be in. */
    private static final List<String> FROM_ROOT = List.of("/bin/sh", "-c", "cd / && exec \"$@\"", "sh");

    /** What a runner cannot change once it has started. */
    private record Kind(OsUser user, Map<String, String> environment, Path storage) {}

    private final WorkerSettings settings;
    private final UserAreas areas;
    private final Lease lease;
    private final ScratchDirectory scratch;
    private final Executor threads;
    private final MappingMemory memory;
    private final Map<RunnerLink, Kind> links = new LinkedHashMap<>();
    private boolean ready;
    private boolean ended;

    Runners(WorkerSettings settings, UserAreas areas, Lease lease, ScratchDirectory scratch, Executor threads) {
        this.areas = areas;
        this.scratch = scratch;
        this.settings = settings;
        this.lease = lease;
        this.threads = threads;
        this.memory = new MappingMemory(settings.mappingMemory(), settings.slots());
    }

    /** Starts a runner ahead of need, unless one is waiting. */
    synchronized void warmUp() throws IOException {
        if (open().findAny().isEmpty()) {
            start(kind(Dispatch.getDefaultInstance()));
        }
    }

    /** Has one practise and wait, from now on, if the settings want that. */
    synchronized void keepOneReady() {
        ready = settings.readyRunner();
        try {
            if (ready && !ended && open().findAny().isEmpty()) {
                start(kind(Dispatch.getDefaultInstance())).practise();
            }
        } catch (IOException e) {
            LOG.warn("No session runner: {}", e.getMessage());
        }
    }

    /** Says whether a new one should be made ready. One that has worked makes way, since it may hold much memory. */
    synchronized boolean retireIdle() {
        List<RunnerLink> idle = open().filter(
                        link -> link.idleFor().compareTo(settings.runnerIdle()) > 0 && (link.hasWorked() || !ready))
                .toList();
        idle.forEach(RunnerLink::retire);
        return ready && !idle.isEmpty();
    }

    synchronized void retireAll() {
        ended = true;
        open().forEach(RunnerLink::retire);
    }

    /** @param dispatch the attempt's, with its values decrypted */
    Result run(RunningAttempt attempt, Dispatch dispatch, AttemptLog log) throws IOException {
        Kind kind = kind(dispatch);
        areas.prepare(dispatch);
        RunnerLink.Seat seat = new RunnerLink.Seat(attempt, log, new CompletableFuture<>());
        RunnerLink link;
        try {
            link = place(kind, seat);
        } catch (IOException e) {
            return attempt.result(Status.TERMINATED, "no session runner: " + e.getMessage())
                    .build();
        }
        return link.run(seat, dispatch.toBuilder().setBounds(bounds(dispatch)));
    }

    private Kind kind(Dispatch dispatch) throws IOException {
        OsUsers users = settings.userFiles().users();
        OsUser user = users.find(dispatch.getOsUser());
        users.checkSharesFiles(user);
        return new Kind(
                user,
                user.isOfNode() ? settings.environment() : settings.environmentFor(user, dispatch.getBounds()),
                areas.of(dispatch.getOsUser()).root());
    }

    private Bounds.Builder bounds(Dispatch dispatch) {
        Set<String> own = Set.copyOf(dispatch.getBounds().getOwnVariablesList());
        return settings.userFiles()
                .onThisNode(dispatch.getBounds())
                .putAllPasswords(Maps.filterKeys(settings.environment(), own::contains));
    }

    /**
     * A runner that has work comes first, and then the one used last: it is the warmest, and the others get to retire.
     */
    private synchronized RunnerLink place(Kind kind, RunnerLink.Seat seat) throws IOException {
        List<RunnerLink> byWarmth = open().map(link -> Map.entry(link, link.idleFor()))
                .sorted(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .toList();
        for (RunnerLink link : byWarmth) {
            if (kind.equals(links.get(link)) && link.admit(seat, WorkerSettings.SESSIONS_IN_A_RUNNER)) {
                return link;
            }
        }
        if (byWarmth.size() >= Math.max(1, settings.slots())) {
            // So there are never more runners than slots, however many users there are.
            byWarmth.get(byWarmth.size() - 1).retire();
        }
        RunnerLink link = start(kind);
        if (!link.admit(seat, 1)) {
            throw new IOException("it ended as it started; see the node's log");
        }
        return link;
    }

    private Stream<RunnerLink> open() {
        links.keySet().removeIf(RunnerLink::isClosed);
        return links.keySet().stream();
    }

    private RunnerLink start(Kind kind) throws IOException {
        Path temporary = scratch.forRunner();
        RunnerLink link = new RunnerLink(start(kind, temporary), temporary, lease, memory, threads);
        links.put(link, kind);
        return link;
    }

    private Child start(Kind kind, Path temporary) throws IOException {
        List<String> command = new ArrayList<>(kind.user().prefix());
        if (kind.user().isOfNode()) {
            command.addAll(settings.runnerCommand().apply(kind.storage(), temporary));
            return lease.start(new Child.Launch(command, kind.environment(), Child.Errors.APART, List.of()));
        }
        command.addAll(FROM_ROOT);
        command.addAll(
                settings.runnerCommand().apply(LentFiles.at(Child.FIRST_LENT), LentFiles.at(Child.FIRST_LENT + 1)));
        try (Pinned area = Pinned.of(kind.storage());
                Pinned files = Pinned.of(temporary)) {
            return lease.start(new Child.Launch(
                    command, kind.environment(), Child.Errors.APART, List.of(area.descriptor(), files.descriptor())));
        }
    }
}
