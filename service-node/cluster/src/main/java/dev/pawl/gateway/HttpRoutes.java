package dev.pawl.gateway;

import com.google.common.base.Ascii;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import dev.pawl.api.Refusal;
import dev.pawl.hub.Hub;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Run;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Everything that the HTTP port serves. */
record HttpRoutes(
        Api api, HubRoutes hub, HttpLogins logins, RunFiles files, Readiness readiness, Supplier<String> metrics) {
    private static final int MOST_VALUES = 100_000;
    static final String API = "/api/v1/";
    private static final Pattern DOWNLOAD =
            Pattern.compile(API + "runs/(\\d{1,18})/(?:logs(?:/(\\d{1,18}))?|(rejects))");

    /** Throws only when an answer breaks off, so that the server drops the connection and the caller can tell. */
    void serve(HttpCall call) throws IOException {
        if (hub.serves(call)) {
            return;
        }
        try {
            switch (call.method()) {
                case "GET", "HEAD" -> get(call);
                case "POST" -> post(call);
                default -> notAllowed(call, "GET, HEAD, POST");
            }
        } catch (IOException | RuntimeException e) {
            if (call.hasBegunAnswer()) {
                throw e;
            }
            call.fail(e);
        }
    }

    /** For the hub's own port. */
    void serveHub(HttpCall call) throws IOException {
        if (call.path().matches("/healthz|/readyz")) {
            serve(call);
        } else if (!hub.serves(call)) {
            call.send(404, HttpCall.TEXT, "This port serves only " + Hub.PATH + "\n");
        }
    }

    private void get(HttpCall call) throws IOException {
        Matcher file = DOWNLOAD.matcher(call.path());
        if (file.matches() && call.method().equals("GET")) {
            download(call, file);
            return;
        }
        switch (call.path()) {
            case "/logins" -> call.send(200, "application/json", logins.choices());
            case "/healthz" -> call.send(200, HttpCall.TEXT, "ok\n");
            case "/openapi.json", API + "openapi.json" -> call.send(200, "application/json", OpenApi.document());
            case "/readyz" -> {
                boolean ready = readiness.isReady();
                call.send(ready ? 200 : 503, HttpCall.TEXT, ready ? "ready\n" : "not ready\n");
            }
            case "/metrics" -> {
                // Labels name no folder, so a user with no role will do for Prometheus.
                logins.authenticate(call);
                call.send(200, "text/plain; version=0.0.4; charset=utf-8", metrics.get());
            }
            default -> {
                if (call.path().startsWith(API)) {
                    notAllowed(call, "POST");
                } else if (call.path().startsWith("/sso/")) {
                    logins.signOn(call, call.path().substring("/sso/".length()));
                } else {
                    MonitorFiles.serve(call);
                }
            }
        }
    }

    private void post(HttpCall call) throws IOException {
        HttpLogins.refuseCrossSite(call);
        switch (call.path()) {
            case "/login" -> logins.logIn(call);
            case "/logout" -> logins.logOut(call);
            default -> bridge(call);
        }
    }

    private void bridge(HttpCall call) throws IOException {
        Rpc rpc = Rpc.find(call.path().startsWith(API) ? call.path().substring(API.length()) : "")
                .orElseThrow(() -> new Refusal(
                        Reason.NOT_FOUND, "there is no such call; their paths are like " + API + "StartRun"));
        Message.Builder request = rpc.newRequest();
        if (rpc.rule().scope() == AccessRule.Scope.OPEN) {
            call.answer(api.call(Principal.NOBODY, rpc, request.build()));
            return;
        }
        Principal principal = logins.authenticate(call);
        String body = call.body();
        checkValueCount(body);
        try {
            JsonFormat.parser().merge(body.isBlank() ? "{}" : body, request);
        } catch (InvalidProtocolBufferException e) {
            String why = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "the body is not a " + request.getDescriptorForType().getName() + " in JSON: "
                            + Ascii.truncate(why.replaceFirst("^[\\w.]+Exception: ", ""), 300, "..."));
        }
        call.answer(api.call(principal, rpc, request.build()));
    }

    private void download(HttpCall call, Matcher path) throws IOException {
        Run run = files.run(
                logins.authenticate(call).authorise(Rpc.named("ReadLog")), new RunId(Long.parseLong(path.group(1))));
        String logId = path.group(2);
        boolean rejects = path.group(3) != null;
        String task = call.query().getOrDefault("task", "");
        OutputStream output = call.download(
                "run-" + run.getId() + (rejects ? "-rejects.csv" : (logId == null ? "" : "-" + logId) + ".log"));
        if (rejects) {
            files.copyRejects(run, task, output);
        } else if (logId == null) {
            files.copyLogs(run, output);
        } else {
            files.copyLog(run, Long.parseLong(logId), output);
        }
        output.close();
    }

    private static void notAllowed(HttpCall call, String methods) {
        call.setHeader("Allow", methods);
        call.error(405, Reason.BAD_REQUEST.name(), "use " + methods);
    }

    /** The parser makes a tree, in which each value takes a hundred bytes however short it is. */
    private static void checkValueCount(String body) {
        int values = 0;
        boolean inText = false;
        for (int at = 0; at < body.length(); at++) {
            char character = body.charAt(at);
            inText ^= character == '"';
            at += character == '\\' ? 1 : 0;
            if (!inText && character == ',' && ++values > MOST_VALUES) {
                throw new Refusal(Reason.LIMIT_EXCEEDED, "a request has at most " + MOST_VALUES + " values");
            }
        }
    }
}
