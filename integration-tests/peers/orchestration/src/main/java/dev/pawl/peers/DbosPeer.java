package dev.pawl.peers;

import dev.dbos.transact.DBOS;
import dev.dbos.transact.config.DBOSConfig;
import dev.dbos.transact.workflow.Workflow;

/** DBOS, a library that records each step in PostgreSQL. Its steps are sequential, so parallel tasks are workflows. */
public final class DbosPeer extends Peer {
    public interface Workflows {
        int chain(int tasks) throws Exception;
    }

    public record Steps(DBOS dbos) implements Workflows {
        @Override
        @Workflow
        public int chain(int tasks) throws Exception {
            for (int i = 0; i < tasks; i++) {
                dbos.runStep(() -> spawn(), "task");
            }
            return tasks;
        }
    }

    private final Workflows workflows;

    DbosPeer(String url, String user, String password) {
        DBOS dbos = new DBOS(DBOSConfig.defaults("peer")
                .withDatabaseUrl(url)
                .withDbUser(user)
                .withDbPassword(password));
        workflows = dbos.registerProxy(Workflows.class, new Steps(dbos));
        dbos.launch();
    }

    @Override
    Object chain(int tasks) throws Exception {
        return workflows.chain(tasks);
    }

    @Override
    Object parallel(int tasks) throws Exception {
        return each(tasks, () -> workflows.chain(1));
    }
}
