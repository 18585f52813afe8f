package dev.pawl.powercenter.export;

import java.util.ArrayList;
import java.util.List;

/** Makes up the workflow that runs a mapping, a session or a worklet which no exported workflow runs. */
public final class GeneratedWorkflows {
    private GeneratedWorkflows() {}

    public static Repository.Found workflow(Repository.Found object) {
        boolean mapping = object.element().tag().equals("MAPPING");
        String task = (mapping ? "s_" : "") + object.name();
        List<Element> children = new ArrayList<>(List.of(
                element("TASKINSTANCE", "NAME", "Start", "TASKTYPE", "Start"),
                element(
                        "TASKINSTANCE",
                        "NAME",
                        task,
                        "TASKNAME",
                        task,
                        "TASKTYPE",
                        object.element().tag().equals("WORKLET") ? "Worklet" : "Session",
                        "REUSABLE",
                        mapping ? "NO" : "YES",
                        "FAIL_PARENT_IF_INSTANCE_FAILS",
                        "YES"),
                element("WORKFLOWLINK", "FROMTASK", "Start", "TOTASK", task)));
        if (mapping) {
            children.add(element("SESSION", "NAME", task, "MAPPINGNAME", object.name()));
        }
        return new Repository.Found(
                new Element("WORKFLOW", new String[] {"NAME", "wf_" + object.name()}, children), object.origin());
    }

    private static Element element(String tag, String... attributes) {
        return new Element(tag, attributes, List.of());
    }
}
