package dev.pawl.definition;

import dev.pawl.expression.Template;
import dev.pawl.spi.Place;
import dev.pawl.spi.Sql;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A loop.
 *
 * @param names what each item gives a value to; they are fixed for an iteration, as parameters are for a run
 * @param stopsAtFailure no further iteration starts once one has not succeeded
 * @param path the loop's own, in its run
 */
public record ForEach(
        Items items,
        List<Variable> names,
        int parallel,
        boolean stopsAtFailure,
        TaskList tasks,
        String path,
        String writtenPath,
        Place place,
        Counts counts)
        implements Body {
    public static final int MAX_ITEMS = 100_000;

    /** How many items the loops of a run have recorded, by their paths. */
    @FunctionalInterface
    public interface Counts {
        Counts NONE = loop -> OptionalInt.empty();

        OptionalInt of(String loop);
    }

    /** Where the items come from. */
    public sealed interface Items {
        List<Template> templates();

        default @Nullable String connection() {
            return null;
        }
    }

    /** @param values those of each item in turn */
    public record Listed(List<Argument> values) implements Items {
        @Override
        public List<Template> templates() {
            return values.stream().map(Argument::value).toList();
        }
    }

    /** Numbers or days. Both ends are included. */
    public record Range(Argument from, Argument to, int step) implements Items {
        @Override
        public List<Template> templates() {
            return List.of(from.value(), to.value());
        }
    }

    /** @param connection null for the node's own file system */
    public record Matches(@Nullable String connection, Template pattern) implements Items {
        @Override
        public List<Template> templates() {
            return List.of(pattern);
        }
    }

    public record Rows(String connection, Sql query) implements Items {
        @Override
        public List<Template> templates() {
            return List.of();
        }
    }

    @Override
    public Kind kind() {
        return Kind.FOR_EACH;
    }

    @Override
    public void accept(Visitor visitor) {
        visitor.forEach(this);
    }

    @Override
    public List<Template> templates() {
        return items.templates();
    }

    @Override
    public List<Variable> bound() {
        return names;
    }

    @Override
    public Set<String> connections() {
        return items.connection() == null ? Set.of() : Set.of(items.connection());
    }

    /** Its iterations, once the items are recorded. Until then its tasks as they are written stand in for them. */
    @Override
    public List<TaskList> children() {
        if (counts.of(path).isPresent()) {
            return List.of(iterations());
        }
        return List.of(path.equals(writtenPath) ? tasks : new RunTasks(tasks, path + ".", counts));
    }

    @Override
    public Body inRun(String own, Counts known) {
        return new ForEach(items, names, parallel, stopsAtFailure, tasks, own, writtenPath, place, known);
    }

    public TaskList iterations() {
        return new Iterations(tasks, path, writtenPath, place, counts);
    }

    /** Whether no iteration begins before those with lower numbers have succeeded. */
    public boolean isInOrder() {
        return parallel == 1 && stopsAtFailure;
    }

    public Optional<Sql> query() {
        return items instanceof Rows rows ? Optional.of(rows.query()) : Optional.empty();
    }
}
