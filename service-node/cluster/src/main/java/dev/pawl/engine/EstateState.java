package dev.pawl.engine;

import com.google.protobuf.MessageLite;
import dev.pawl.engine.PendingActions.Alarm;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Status;
import dev.pawl.wire.BackfillState;
import dev.pawl.wire.Entry;
import dev.pawl.wire.FolderState;
import dev.pawl.wire.PoolState;
import dev.pawl.wire.SucceededDays;
import dev.pawl.wire.SucceededDaysOrBuilder;
import dev.pawl.wire.UsualFigures;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The part of the {@link State} that belongs to no one run: versions, pools, backfills, days and usual figures. */
final class EstateState {
    private final Map<String, NavigableMap<Integer, FolderState>> versions = new TreeMap<>();
    private final Map<String, PoolState> pools = new TreeMap<>();
    private final NavigableMap<Long, BackfillState> backfills = new TreeMap<>();
    private final Set<Long> runningBackfills = new TreeSet<>();
    private final RecentRecords<SucceededDays> days = new RecentRecords<>();
    private final RecentRecords<UsualFigures> usual = new RecentRecords<>();
    private final PendingActions obligations;

    EstateState(PendingActions obligations) {
        this.obligations = obligations;
    }

    static String nameOf(SucceededDaysOrBuilder record) {
        return record.hasInstance() ? (record.getByFireTime() ? "@" : "=") + record.getInstance() : "";
    }

    /** Those before the newest. */
    NavigableMap<Integer, FolderState> versions(String folder) {
        return Collections.unmodifiableNavigableMap(versions.getOrDefault(folder, Collections.emptyNavigableMap()));
    }

    Map<String, PoolState> pools() {
        return Collections.unmodifiableMap(pools);
    }

    NavigableMap<Long, BackfillState> backfills() {
        return Collections.unmodifiableNavigableMap(backfills);
    }

    List<BackfillState> runningBackfills() {
        return runningBackfills.stream().map(backfills::get).toList();
    }

    RecentRecords<SucceededDays> days() {
        return days;
    }

    RecentRecords<UsualFigures> usual() {
        return usual;
    }

    /** Gives how much more memory it takes. */
    long apply(Entry entry) {
        return switch (entry.getKindCase()) {
            case VERSION ->
                growth(
                        entry.getVersion(),
                        versionsOf(entry.getVersion()).put(entry.getVersion().getVersion(), entry.getVersion()));
            case VERSION_REMOVED ->
                growth(
                        null,
                        versionsOf(entry.getVersionRemoved())
                                .remove(entry.getVersionRemoved().getVersion()));
            case POOL -> growth(entry.getPool(), pools.put(entry.getPool().getName(), entry.getPool()));
            case POOL_REMOVED -> growth(null, pools.remove(entry.getPoolRemoved()));
            case BACKFILL -> putBackfill(entry.getBackfill().getSummary().getId(), entry.getBackfill());
            case BACKFILL_REMOVED -> putBackfill(entry.getBackfillRemoved(), null);
            case DAYS ->
                days.put(
                        entry.getDays().getWorkflow(),
                        nameOf(entry.getDays()),
                        entry.getDays().getBoundsCount() == 0 ? null : entry.getDays());
            case USUAL ->
                usual.put(
                        entry.getUsual().getWorkflow(),
                        entry.getUsual().getTask(),
                        entry.getUsual().getLastCount() == 0 ? null : entry.getUsual());
            default -> throw new IllegalArgumentException(entry.getKindCase() + " is no record of the estate");
        };
    }

    Stream<Entry> snapshot() {
        return Stream.of(
                        versions.values().stream()
                                .flatMap(each -> each.values().stream())
                                .map(each -> Entry.newBuilder().setVersion(each)),
                        pools.values().stream().map(each -> Entry.newBuilder().setPool(each)),
                        backfills.values().stream()
                                .map(each -> Entry.newBuilder().setBackfill(each)),
                        days.all().map(each -> Entry.newBuilder().setDays(each)),
                        usual.all().map(each -> Entry.newBuilder().setUsual(each)))
                .flatMap(entries -> entries)
                .map(Entry.Builder::build);
    }

    private Map<Integer, FolderState> versionsOf(FolderState version) {
        return versions.computeIfAbsent(version.getName(), none -> new TreeMap<>());
    }

    private long putBackfill(long id, @Nullable BackfillState next) {
        BackfillState previous = next == null ? backfills.remove(id) : backfills.put(id, next);
        runningBackfills.remove(id);
        if (previous != null) {
            obligations.alarm(
                    previous.getExpiryMillis(), Alarm.Kind.BACKFILL_EXPIRY, new RunId(0), Long.toString(id), false);
        }
        if (next != null) {
            obligations.alarm(
                    next.getExpiryMillis(), Alarm.Kind.BACKFILL_EXPIRY, new RunId(0), Long.toString(id), true);
            if (next.getSummary().getStatus() == Status.RUNNING) {
                runningBackfills.add(id);
            }
        }
        return growth(next, previous);
    }

    private static long growth(@Nullable MessageLite next, @Nullable MessageLite previous) {
        return MemoryBudget.bytesOf(next) - MemoryBudget.bytesOf(previous);
    }
}
