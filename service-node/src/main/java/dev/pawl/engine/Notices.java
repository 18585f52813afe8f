package dev.pawl.engine;

import com.google.gson.JsonObject;
import dev.pawl.definition.Notification;
import dev.pawl.expression.ExpressionException;
import dev.pawl.wire.Mail;
import dev.pawl.wire.Webhook;
import dev.pawl.wire.Work;
import java.util.Locale;
import java.util.Objects;

/** Tells people about a run: the suspension email, and the workflow's notifications. */
record Notices(Walk walk) {
    /** One email, until the run has been recovered. */
    void suspended(String why) {
        dev.pawl.definition.Mail mail = walk.workflow().recovery().suspensionEmail();
        if (mail != null && !walk.run().state().getSuspensionMailed()) {
            walk.ledger().write(walk.run().state().toBuilder().setSuspensionMailed(true));
            send(mail, "is suspended", why);
        }
    }

    void notifyOf(Notification.Event event) {
        String what = switch (event) {
            case FAILED -> "failed";
            case TERMINATED -> "was terminated";
            case DEADLINE -> "has passed its deadline";
        };
        for (Notification notification : walk.workflow().notifications()) {
            if (!notification.on().contains(event)) {
                continue;
            }
            if (notification.mail() != null) {
                send(notification.mail(), what, walk.run().root().getError());
            }
            if (notification.webhook() != null) {
                post(notification.webhook(), event, what);
            }
        }
    }

    private void send(dev.pawl.definition.Mail template, String what, String why) {
        Chores chores = new Chores(walk);
        try {
            Mail.Builder mail = Works.mail(template, walk.scope(walk.run().root().toBuilder()));
            if (mail.getSubject().isEmpty()) {
                mail.setSubject(headline(what));
            }
            if (mail.getBody().isEmpty()) {
                mail.setBody(headline(what) + ".\n\n" + (why.isEmpty() ? "" : why + "\n\n")
                        + "For the cause and the next step: pawl status "
                        + walk.run().id() + "\n");
            }
            chores.add(Work.newBuilder().setMail(mail));
        } catch (ExpressionException e) {
            chores.warn("no mail was sent to say that the run " + what + ": " + e.getMessage());
        }
    }

    private void post(Notification.Webhook webhook, Notification.Event event, String what) {
        LiveRun run = walk.run();
        JsonObject body = new JsonObject();
        body.addProperty("text", headline(what));
        body.addProperty("event", event.name().toLowerCase(Locale.ROOT));
        body.addProperty("id", run.id());
        body.addProperty("workflow", run.workflowName());
        body.addProperty("instance", run.state().getInstance());
        body.addProperty("status", run.status().name());
        body.addProperty("error", run.root().getError());
        new Chores(walk)
                .add(Work.newBuilder()
                        .setWebhook(Webhook.newBuilder()
                                .setUrl(Objects.requireNonNullElse(webhook.url(), ""))
                                .setUrlEnv(Objects.requireNonNullElse(webhook.urlEnv(), ""))
                                .setBody(body.toString())));
    }

    private String headline(String what) {
        return "Run " + walk.run().id() + " of " + walk.run().workflowName() + " " + what;
    }
}
