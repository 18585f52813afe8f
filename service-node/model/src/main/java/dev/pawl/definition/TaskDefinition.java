package dev.pawl.definition;

import dev.pawl.spi.Place;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A task, with what every kind of task has.
 *
 * @param path the names from the workflow down to this task, with dots between them
 * @param writtenPath the same without the numbers of iterations
 * @param after the links that lead to it, all from tasks of the same list
 * @param retries further attempts after FAILED
 * @param pool the one that it takes a place in, or that the tasks inside it do
 * @param strategy RESTART for everything but sessions and commands
 */
public record TaskDefinition(
        String name,
        String path,
        String writtenPath,
        String description,
        List<Link> after,
        Join join,
        boolean failParent,
        boolean failParentIfNotRun,
        boolean disabled,
        @Nullable Duration timeout,
        int retries,
        Duration retryDelay,
        List<String> resources,
        @Nullable String pool,
        boolean executeOnce,
        Strategy strategy,
        Body body,
        Place place) {

    /** How many of its links must fire for a task to start. */
    public enum Join {
        ALL,
        ANY
    }

    /** What recovery does with a task that was interrupted. */
    public enum Strategy {
        RESUME,
        RESTART,
        FAIL
    }

    /** A worklet that no file has: a run itself, or an iteration. */
    public static TaskDefinition scope(String name, String path, String writtenPath, TaskList tasks, Place place) {
        return new TaskDefinition(
                name,
                path,
                writtenPath,
                "",
                List.of(),
                Join.ALL,
                true,
                false,
                false,
                null,
                0,
                Duration.ZERO,
                List.of(),
                null,
                false,
                Strategy.RESTART,
                new Body.Worklet(tasks, false),
                place);
    }

    TaskDefinition at(String inRun, Body placed) {
        return new TaskDefinition(
                name,
                inRun,
                writtenPath,
                description,
                after,
                join,
                failParent,
                failParentIfNotRun,
                disabled,
                timeout,
                retries,
                retryDelay,
                resources,
                pool,
                executeOnce,
                strategy,
                placed,
                place);
    }

    /** The path of the worklet or try that holds it; empty at the top. */
    public String parentPath() {
        return path.substring(0, Math.max(0, path.length() - name.length() - 1));
    }

    public Body.Kind kind() {
        return body.kind();
    }

    /** Its body, if that is of this sort. */
    public <B extends Body> Optional<B> body(Class<B> sort) {
        return Optional.of(body).filter(sort::isInstance).map(sort::cast);
    }

    public Optional<Session> session() {
        return body(Session.class);
    }
}
