package dev.pawl.session.batch;

import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.definition.Target;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SessionValues;
import dev.pawl.session.file.SourceFiles;
import dev.pawl.session.file.StoredFile;
import dev.pawl.session.mapping.Mapping;
import dev.pawl.session.spool.Seals;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.Wrapper;
import dev.pawl.spi.rows.Value;
import dev.pawl.wire.Binding;
import dev.pawl.wire.FileShare;
import dev.pawl.wire.Manifest;
import dev.pawl.wire.SpooledSource;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BinaryOperator;

/**
 * Splits a session's work as far as that cannot change its result. The sources are read and mapped once, so that they
 * show one moment, and only the load is split. Files whose rows the mapping takes one by one are spooled apart too.
 */
final class PartitionPlan {
    /** Beyond this, files share partitions. */
    private static final int MAX_PARTITIONS = 256;

    private final SessionAttempt attempt;
    private final SessionContext context;
    private final Session session;
    private final SessionTargets targets;
    private final Session.Partitions partitions;

    PartitionPlan(SessionAttempt attempt, SessionTargets targets) {
        this.attempt = attempt;
        this.context = attempt.context();
        this.session = attempt.session();
        this.targets = targets;
        this.partitions = Objects.requireNonNull(session.partitions());
    }

    /** The part of the first manifest that says how the work is split. */
    Manifest decide() throws IOException {
        Source source = session.sources().stream()
                .filter(each -> each.name().equals(partitions.source()))
                .findFirst()
                .orElseThrow();
        Optional<Source.File> ofFiles = session.sources(Source.File.class).stream()
                .filter(source::equals)
                .findFirst();
        List<StoredFile> files = ofFiles.isPresent() ? SourceFiles.find(context, ofFiles.get()) : List.of();
        boolean byFile = ofFiles.isPresent() && partitions.key() == null;
        int most = partitions.count() == 0 ? MAX_PARTITIONS : partitions.count();
        int count = byFile ? Math.min(most, files.size()) : most;
        Manifest.Builder plan = Manifest.newBuilder().setFormat(Seals.FORMAT);
        Optional<String> whole = count < 2 ? Optional.of("there is only one") : new LoadOrder(attempt, targets).why();
        if (whole.isPresent()) {
            context.log("The session runs without partitions, since " + whole.get());
            return plan.build();
        }
        Optional<String> once = byFile ? whyReadOnce(ofFiles.orElseThrow(), files) : Optional.empty();
        once.ifPresent(why -> context.log("The files are read together, since " + why));
        if (!byFile || once.isPresent()) {
            boolean loadsTables = targets.positions().anyMatch(targets::isOnDatabase);
            return plan.setLoadPartitions(loadsTables ? count : 0).build();
        }
        for (int part = 0; part < count; part++) {
            FileShare.Builder spool = plan.addSpoolsBuilder();
            for (StoredFile file : files.subList(part * files.size() / count, (part + 1) * files.size() / count)) {
                spool.addPaths(file.path());
            }
        }
        return plan.build();
    }

    /** Fails unless partitions that were spooled apart saw the same in the sources that all of them read. */
    void checkAgree(List<Manifest> manifests) {
        for (Manifest manifest : manifests) {
            for (int position = 0; position < manifest.getSourcesCount(); position++) {
                Source source = session.sources().get(position);
                SpooledSource first = manifests.get(0).getSources(position);
                SpooledSource other = manifest.getSources(position);
                if (!source.name().equals(partitions.source())
                        && !first.getFiles().equals(other.getFiles())) {
                    throw new SessionException("source " + source.name() + " changed while the partitions read it;"
                            + " no target was changed, so recover with --restart-task");
                }
            }
        }
    }

    /** Joins the spools' values for the session's variables. */
    List<Binding> assignments(List<Manifest> manifests) throws IOException {
        if (manifests.size() == 1 || session.set().isEmpty()) {
            return manifests.get(0).getAssignmentsList();
        }
        List<Binding> joined = new ArrayList<>();
        try (Mapping mapping = new Mapping(context, session)) {
            for (Session.Query query : session.set()) {
                manifests.stream()
                        .flatMap(manifest -> manifest.getAssignmentsList().stream())
                        .filter(binding -> binding.getName().equals(query.name()))
                        .map(SessionValues::value)
                        .reduce(joining(mapping.aggregate(query)))
                        .ifPresent(value -> joined.add(SessionValues.binding(query.name(), value)));
            }
        }
        return joined;
    }

    private Optional<String> whyReadOnce(Source.File source, List<StoredFile> files) throws IOException {
        if (!session.sources(Source.Database.class).isEmpty()) {
            return Optional.of("each partition would see another moment of a database source");
        }
        if (source.layout().kind() != null) {
            return Optional.of("they have several kinds of record");
        }
        if (session.targets(Target.File.class).values().stream()
                .anyMatch(target ->
                        target.fileNameColumn() != null || !target.lines().isEmpty())) {
            return Optional.of("a target has file-name-column, first-lines or last-lines");
        }
        for (StoredFile file : files) {
            if (file.size() == 0
                    || file.fileName().wrappers().contains(Wrapper.ZIP)
                    || !context.connectors()
                            .format(file.fileName(), source.layout())
                            .showsColumnsAlone()) {
                return Optional.of(file.name() + " alone does not show the columns and types of all");
            }
        }
        if (session.set().stream()
                .anyMatch(
                        query -> context.values().variable(query.name()).type().isText())) {
            return Optional.of("set gives a text, whose order is the mapping's to decide");
        }
        if (!Mapping.isNeeded(session)) {
            return Optional.empty();
        }
        try (Mapping mapping = new Mapping(context, session)) {
            return mapping.whyNotSplittable(source.name());
        }
    }

    private BinaryOperator<Value> joining(String aggregate) {
        Comparator<Value> order = (one, other) -> one.type().isTime()
                ? one.compareTime(other, context.zone())
                : one.type().isText()
                        ? one.asText().compareTo(other.asText())
                        : one.asNumber().compareTo(other.asNumber());
        return switch (aggregate) {
            case "min" -> BinaryOperator.minBy(order);
            case "max" -> BinaryOperator.maxBy(order);
            default ->
                (one, other) -> Value.of(one.asNumber().add(other.asNumber())).to(one.type());
        };
    }
}
