/**
 * Election and membership on ZooKeeper, which holds nothing that cannot be rebuilt. Winning the election only invites
 * a node to claim an epoch: storage is what fences a master. This package knows nothing of runs, tasks or storage.
 */
package dev.pawl.coordination;
