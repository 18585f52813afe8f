package dev.pawl.session.realtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import dev.pawl.storage.Storage;
import dev.pawl.storage.UserAreas;
import dev.pawl.wire.Dispatch;
import java.nio.file.Path;

/**
 * What a real-time session's state belongs to. It outlives runs and deployments.
 *
 * @param key safe in the name of a file, a replication slot or a subscription
 * @param description for a person who reads the state table
 * @param directory its own on shared storage; it may not exist yet
 */
public record FeedIdentity(String key, String description, Path directory) {
    private static final int KEY_DIGITS = 20;

    static FeedIdentity of(Storage storage, Dispatch dispatch) {
        String key = UserAreas.realTimeKey(storage, dispatch);
        String other = dispatch.getWork().getSession().getTask();
        String instance = dispatch.getInstance().isEmpty() ? "" : "[" + dispatch.getInstance() + "]";
        return new FeedIdentity(
                key,
                dispatch.getFolder() + "/" + dispatch.getWorkflow() + instance + " "
                        + (other.isEmpty() ? dispatch.getTask() : other),
                storage.realTimeDirectory().resolve(key));
    }

    static String digest(String text) {
        return Hashing.sha256().hashString(text, UTF_8).toString().substring(0, KEY_DIGITS);
    }
}
