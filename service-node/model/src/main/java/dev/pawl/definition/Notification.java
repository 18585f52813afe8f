package dev.pawl.definition;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Whom to tell when a run goes wrong: by mail, by webhook, or both. */
public record Notification(
        Set<Event> on,
        @Nullable MailTemplate mail,
        @Nullable Webhook webhook) {
    public enum Event {
        FAILED,
        TERMINATED,
        DEADLINE
    }

    /**
     * Where to POST. Exactly one of the two is given.
     *
     * @param urlEnv names the worker's environment variable that holds the URL, for one that is a secret
     */
    public record Webhook(@Nullable String url, @Nullable String urlEnv) {}
}
