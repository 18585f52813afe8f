package dev.pawl.gateway;

import com.google.common.base.Ascii;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.MapEntry;
import com.google.protobuf.Message;
import dev.pawl.api.WorkflowNames;
import dev.pawl.v1.AuditEvent;
import dev.pawl.v1.Backfill;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.DeployResponse;
import dev.pawl.v1.Run;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Describes any call for the audit trail, leaving out whatever may be secret. */
final class AuditEvents {
    private static final int LONGEST_TEXT = 1000;

    /** Secrets, and what the event says in a field of its own. Of a map, the values are always left out. */
    private static final Set<String> LEFT_OUT =
            Set.of("password", "content", "request_id", "call", "run_id", "workflow");

    private AuditEvents() {}

    static AuditEvent.Builder of(
            Principal principal, Rpc rpc, Message request, @Nullable Message answer, String outcome) {
        String workflow = answer instanceof Run run
                ? run.getWorkflow()
                : field(answer instanceof Backfill ? answer : request, "workflow");
        String runId = answer instanceof Run run ? Long.toString(run.getId()) : field(request, "run_id");
        String folder = workflow.isEmpty() ? field(request, "folder") : WorkflowNames.folderOf(workflow);
        String subject = Stream.of(
                        workflow, folder, field(request, "node"), field(request, "user"), field(request, "name"))
                .filter(name -> !name.isEmpty())
                .findFirst()
                .orElse(runId.matches("0?") ? "" : "run " + runId);
        // A deployment may keep the work directory that it has.
        Message done = request instanceof DeployRequest asked && answer instanceof DeployResponse deployed
                ? asked.toBuilder().setWorkDir(deployed.getWorkDir()).build()
                : request;
        return AuditEvent.newBuilder()
                .setUser(principal.name())
                .setAddress(principal.address())
                .setAction(rpc.name())
                .setSubject(shortened(subject))
                .setFolder(shortened(folder))
                .setRunId(runId.isEmpty() ? 0 : Long.parseLong(runId))
                .setOutcome(outcome)
                .setDetail(shortened(made(answer) + describe(done)));
    }

    private static String made(@Nullable Message answer) {
        if (answer instanceof DeployResponse deployed && deployed.getDeployed()) {
            return "deployed_version=" + deployed.getVersion() + " ";
        }
        return answer instanceof Backfill backfill ? "backfill=" + backfill.getId() + " " : "";
    }

    /** A field as text, or the name within it; empty if the message has no such field. */
    private static String field(Message message, String name) {
        FieldDescriptor field = message.getDescriptorForType().findFieldByName(name);
        Object value = field == null ? "" : message.getField(field);
        return value instanceof Message inner ? field(inner, "name") : value.toString();
    }

    private static String describe(Message message) {
        return message.getAllFields().entrySet().stream()
                .filter(entry -> !LEFT_OUT.contains(entry.getKey().getName()))
                .map(entry -> entry.getKey().getName() + "=" + describe(entry.getKey(), entry.getValue()))
                .collect(Collectors.joining(" "));
    }

    private static String describe(FieldDescriptor field, Object value) {
        List<?> values = field.isRepeated() ? (List<?>) value : List.of(value);
        return values.stream()
                .map(one -> {
                    if (field.isMapField()) {
                        return String.valueOf(((MapEntry<?, ?>) one).getKey());
                    }
                    return one instanceof Message inner ? "(" + describe(inner) + ")" : one.toString();
                })
                .collect(Collectors.joining(","));
    }

    private static String shortened(String text) {
        return Ascii.truncate(text, LONGEST_TEXT, "...");
    }
}
