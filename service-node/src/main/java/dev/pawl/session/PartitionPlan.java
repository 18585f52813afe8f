package dev.pawl.session;

import dev.pawl.definition.Layout;
import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.expression.Value;
import dev.pawl.expression.ValueType;
import dev.pawl.session.context.Context;
import dev.pawl.session.context.Outage;
import dev.pawl.session.context.Values;
import dev.pawl.session.mapping.Mapping;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.Column;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.Moments;
import dev.pawl.session.rows.RejectSink;
import dev.pawl.session.rows.RowStream;
import dev.pawl.session.rows.SessionException;
import dev.pawl.session.source.SourceFiles;
import dev.pawl.session.source.Sources;
import dev.pawl.wire.Binding;
import dev.pawl.wire.FileVersion;
import dev.pawl.wire.Manifest;
import dev.pawl.wire.SessionStep;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Splits a session's partitioned source, and joins the partitions' values for its variables. */
final class PartitionPlan {
    /** Beyond this, files share partitions. */
    private static final int MAX_PARTITIONS = 256;

    private static final Set<String> JOINABLE = Set.of("min", "max", "sum", "count", "count_star");

    private final Context context;
    private final Session session;
    private final Session.Partitions partitions;

    PartitionPlan(Context context, Session session) {
        this.context = context;
        this.session = session;
        this.partitions = Objects.requireNonNull(session.partitions());
    }

    /** What each partition is to read. The journal keeps this, so it is worked out once. */
    List<SessionStep.Builder> shares() throws IOException {
        aggregates();
        Source source = session.sources().stream()
                .filter(each -> each.name().equals(partitions.source()))
                .findFirst()
                .orElseThrow();
        return source instanceof Source.File file
                ? byFile(file)
                : Outage.rideOut(context.supervisor(), () -> byRange((Source.Database) source));
    }

    List<Binding> assignments(List<Manifest> manifests) throws IOException {
        List<String> aggregates = aggregates();
        List<Binding> joined = new ArrayList<>();
        for (int position = 0; position < aggregates.size(); position++) {
            String name = session.set().get(position).name();
            manifests.stream()
                    .flatMap(manifest -> manifest.getAssignmentsList().stream())
                    .filter(binding -> binding.getName().equals(name))
                    .map(Values::value)
                    .reduce(joining(aggregates.get(position)))
                    .ifPresent(value -> joined.add(Values.binding(name, value)));
        }
        return joined;
    }

    private static BinaryOperator<Value> joining(String aggregate) {
        Comparator<Value> order = (one, other) -> one.type().isNumber()
                ? one.asNumber().compareTo(other.asNumber())
                : one.asText().compareTo(other.asText());
        return switch (aggregate) {
            case "min" -> BinaryOperator.minBy(order);
            case "max" -> BinaryOperator.maxBy(order);
            default ->
                (one, other) -> Value.of(one.asNumber().add(other.asNumber())).to(one.type());
        };
    }

    private List<String> aggregates() throws IOException {
        if (session.set().isEmpty()) {
            return List.of();
        }
        try (Mapping mapping = new Mapping(context, session)) {
            for (Session.Query query : session.set()) {
                if (!JOINABLE.contains(mapping.aggregate(query))) {
                    throw new SessionException(query.sql().place() + ": with partitions, set takes only a plain min,"
                            + " max, sum or count, which can be joined over them");
                }
            }
            return session.set().stream().map(mapping::aggregate).toList();
        }
    }

    private List<SessionStep.Builder> byFile(Source.File source) throws IOException {
        List<FileVersion> files = new ArrayList<>();
        for (Path file : SourceFiles.find(context, source)) {
            files.add(SourceFiles.version(file));
        }
        boolean hashed = partitions.key() != null && !files.isEmpty();
        int most = partitions.count() == 0 ? MAX_PARTITIONS : partitions.count();
        int count = hashed ? most : Math.max(1, Math.min(most, files.size()));
        return IntStream.range(0, count)
                .mapToObj(part -> SessionStep.newBuilder()
                        .addAllFiles(
                                hashed
                                        ? files
                                        : files.subList(
                                                part * files.size() / count, (part + 1) * files.size() / count)))
                .toList();
    }

    /**
     * Even ranges between the lowest key and the highest. The first and the last are open, for rows that come later.
     */
    private List<SessionStep.Builder> byRange(Source.Database source) throws IOException {
        Source.Database untyped = new Source.Database(
                source.name(), source.connection(), source.table(), source.query(), List.of(), source.place());
        Field key;
        Sources.Rewrite none = (database, query) -> query.nested("*").then(" WHERE 1 = 0");
        try (RowStream rows = Sources.open(context, untyped, none, RejectSink.NONE)) {
            int position = Field.find(Field.names(rows.fields()), Objects.requireNonNull(partitions.key()));
            if (position < 0) {
                throw new SessionException(
                        "partitions: source " + source.name() + " has no column " + partitions.key());
            }
            key = rows.fields().get(position);
        }
        ValueType type = boundType(key);
        Sources.Rewrite extremes = (database, query) -> query.nested("min(q.%1$s) AS lowest, max(q.%1$s) AS highest"
                .formatted(database.dialect().quote(key.name())));
        List<Layout.Column> typed = Stream.of("lowest", "highest")
                .map(name -> new Layout.Column(name, key.type().toString(), 0))
                .toList();
        Source.Database ends = new Source.Database(
                source.name(), source.connection(), source.table(), source.query(), typed, source.place());
        List<String> bounds;
        try (RowStream rows = Sources.open(context, ends, extremes, RejectSink.NONE)) {
            Batch found = Objects.requireNonNull(rows.next());
            bounds = found.column(0).isNull(0)
                    ? List.of()
                    : bounds(type, number(found.column(0)), number(found.column(1)));
        }
        List<SessionStep.Builder> shares = new ArrayList<>();
        for (int part = 0; part <= bounds.size(); part++) {
            SessionStep.Builder share =
                    SessionStep.newBuilder().setKeyColumn(key.name()).setKeyType(type.key());
            if (part > 0) {
                share.setLower(bounds.get(part - 1));
            }
            shares.add(part < bounds.size() ? share.setUpper(bounds.get(part)) : share);
        }
        return shares;
    }

    private List<String> bounds(ValueType type, BigDecimal lowest, BigDecimal highest) {
        BigDecimal span = highest.subtract(lowest);
        return IntStream.range(1, partitions.count())
                .mapToObj(part -> span.multiply(BigDecimal.valueOf(part))
                        .divide(BigDecimal.valueOf(partitions.count()), 0, RoundingMode.CEILING)
                        .add(lowest))
                .distinct()
                .map(bound -> switch (type) {
                    case DATE -> LocalDate.ofEpochDay(bound.longValue()).toString();
                    case TIMESTAMP -> Moments.dateTime(bound.longValue()).toString();
                    default -> bound.toPlainString();
                })
                .toList();
    }

    private static BigDecimal number(Column extreme) {
        DataType.Kind kind = extreme.type().kind();
        if (kind == DataType.Kind.INTEGER || kind == DataType.Kind.DECIMAL || !Moments.isInfinite(extreme.number(0))) {
            return kind == DataType.Kind.DECIMAL ? extreme.decimal(0) : BigDecimal.valueOf(extreme.number(0));
        }
        throw new SessionException(
                "partitions: the key has an infinite date, so it has no even ranges; choose another");
    }

    private static ValueType boundType(Field key) {
        return switch (key.type().kind()) {
            case INTEGER -> ValueType.INTEGER;
            case DECIMAL -> ValueType.DECIMAL;
            case DATE -> ValueType.DATE;
            case TIMESTAMP, TIMESTAMPTZ -> ValueType.TIMESTAMP;
            case BOOLEAN, REAL, DOUBLE, TIME, TEXT, BINARY ->
                throw new SessionException("partitions: the key " + key.name() + " is " + key.type()
                        + "; choose an integer, decimal, date or timestamp");
        };
    }
}
