package dev.pawl.definition;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A task, with what every kind of task has.
 *
 * @param path the names from the workflow down to this task, with dots between them
 * @param after the links that lead to it, all from tasks of the same list
 * @param retries further attempts after FAILED
 * @param strategy RESTART for everything but sessions and commands
 */
public record Task(
        String name,
        String path,
        List<Link> after,
        Join join,
        boolean failParent,
        boolean failParentIfNotRun,
        boolean disabled,
        @Nullable Duration timeout,
        int retries,
        Duration retryDelay,
        List<String> resources,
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

    /** The path of the worklet or try that holds it; empty at the top. */
    public String parentPath() {
        return path.substring(0, Math.max(0, path.length() - name.length() - 1));
    }

    public Body.Kind kind() {
        return body.kind();
    }
}
