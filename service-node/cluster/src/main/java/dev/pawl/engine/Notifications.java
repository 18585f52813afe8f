package dev.pawl.engine;

import com.google.gson.JsonObject;
import dev.pawl.definition.Notification;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.wire.Mail;
import dev.pawl.wire.Webhook;
import dev.pawl.wire.Work;
import java.util.Locale;
import java.util.Objects;

/** Tells people about a run: the suspension email, and the workflow's notifications. */
record Notifications(RunAdvance advance) {
    /** One email, until the run has been recovered. */
    void suspended(String why) {
        dev.pawl.definition.MailTemplate mail = advance.workflow().recovery().suspensionEmail();
        if (mail != null && !advance.run().state().getSuspensionMailed()) {
            advance.decisions().write(advance.run().state().toBuilder().setSuspensionMailed(true));
            send(mail, "is suspended", why);
        }
    }

    void notifyOf(Notification.Event event) {
        String what = switch (event) {
            case FAILED -> "failed";
            case TERMINATED -> "was terminated";
            case DEADLINE -> "has passed its deadline";
        };
        for (Notification notification : advance.workflow().notifications()) {
            if (!notification.on().contains(event)) {
                continue;
            }
            if (notification.mail() != null) {
                send(notification.mail(), what, advance.run().root().getError());
            }
            if (notification.webhook() != null) {
                post(notification.webhook(), event, what);
            }
        }
    }

    private void send(dev.pawl.definition.MailTemplate template, String what, String why) {
        FollowUpWork chores = new FollowUpWork(advance);
        try {
            Mail.Builder mail = TaskWork.mail(template, advance.scope(advance.run().root().toBuilder()));
            if (mail.getSubject().isEmpty()) {
                mail.setSubject(headline(what));
            }
            if (mail.getBody().isEmpty()) {
                mail.setBody(headline(what) + ".\n\n" + (why.isEmpty() ? "" : why + "\n\n")
                        + "For the cause and the next step: pawl status "
                        + advance.run().id() + "\n");
            }
            chores.add(Work.newBuilder().setMail(mail));
        } catch (ExpressionException e) {
            chores.warn("no mail was sent to say that the run " + what + ": " + e.getMessage());
        }
    }

    private void post(Notification.Webhook webhook, Notification.Event event, String what) {
        LiveRun run = advance.run();
        JsonObject body = new JsonObject();
        body.addProperty("text", headline(what));
        body.addProperty("event", event.name().toLowerCase(Locale.ROOT));
        body.addProperty("id", run.id().value());
        body.addProperty("workflow", run.workflowName());
        body.addProperty("instance", run.state().getInstance());
        body.addProperty("status", run.status().name());
        body.addProperty("error", run.root().getError());
        new FollowUpWork(advance)
                .add(Work.newBuilder()
                        .setWebhook(Webhook.newBuilder()
                                .setUrl(Objects.requireNonNullElse(webhook.url(), ""))
                                .setUrlEnv(Objects.requireNonNullElse(webhook.urlEnv(), ""))
                                .setBody(body.toString())));
    }

    private String headline(String what) {
        return "Run " + advance.run().id() + " of " + advance.run().workflowName() + " " + what;
    }
}
