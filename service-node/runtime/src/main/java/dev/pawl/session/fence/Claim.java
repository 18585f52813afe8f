package dev.pawl.session.fence;

import com.google.common.hash.Hashing;
import dev.pawl.ids.FenceToken;
import dev.pawl.wire.Dispatch;
import java.nio.charset.StandardCharsets;

/**
 * An attempt's claim to one partition of a target. Claims with the same {@link #key} shut each other out, and the one
 * with the highest token wins.
 *
 * @param target names the targets that share its transactions
 */
public record Claim(
        String cluster,
        String workflow,
        String instance,
        String task,
        String target,
        int partition,
        String load,
        FenceToken token) {
    public static Claim of(String cluster, Dispatch dispatch, String target, int partition) {
        return new Claim(
                cluster,
                dispatch.getFolder() + "/" + dispatch.getWorkflow(),
                dispatch.getInstance(),
                dispatch.getTask(),
                target,
                partition,
                dispatch.getWork().getSession().getLoadId(),
                new FenceToken(dispatch.getToken()));
    }

    /** A digest, since the names together are longer than some databases can index. It is the same in every run. */
    public String key() {
        return digest(String.join("\n", cluster, workflow, instance, task, target, Integer.toString(partition)), 32);
    }

    /** Short enough to follow the key in the name of a connection or a lock. */
    static String mark(String load) {
        return digest(load, 16);
    }

    static String digest(String text, int digits) {
        return Hashing.sha256()
                .hashString(text, StandardCharsets.UTF_8)
                .toString()
                .substring(0, digits);
    }
}
