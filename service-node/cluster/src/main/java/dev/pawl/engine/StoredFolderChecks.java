package dev.pawl.engine;

import dev.pawl.api.Refusal;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.definition.Definitions;
import dev.pawl.v1.Reason;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What this release's validation says of deployed workflows, which an earlier release may have stored. A version is
 * validated at its first start. Only new runs are refused: those that have begun can be recovered and discarded.
 */
final class StoredFolderChecks {
    private static final int MOST_SHOWN = 5;

    private record Verdict(String digest, List<DefinitionFault> errors) {}

    private final Catalog catalog;
    private final Map<String, Verdict> byWorkflow = new HashMap<>();

    StoredFolderChecks(Catalog catalog) {
        this.catalog = catalog;
    }

    /** @throws Refusal with the workflow's errors */
    void check(Deployments.Deployed deployed) {
        String digest = deployed.folder().getDigest();
        Verdict verdict = byWorkflow.get(deployed.name());
        if (verdict == null || !verdict.digest().equals(digest)) {
            verdict = new Verdict(
                    digest,
                    Definitions.errors(catalog.folder(digest), deployed.workflow()).stream()
                            .limit(MOST_SHOWN)
                            .toList());
            byWorkflow.put(deployed.name(), verdict);
        }
        if (!verdict.errors().isEmpty()) {
            throw new Refusal(
                    Reason.START_REFUSED,
                    deployed.name() + " was deployed under an earlier release, and does not pass this one's"
                            + " validation; mend it and deploy the folder again:\n"
                            + verdict.errors().stream()
                                    .map(DefinitionFault::toString)
                                    .collect(Collectors.joining("\n")));
        }
    }
}
