package catalog

import "github.com/weirdb/weir/sql/types"

// Subscription is the Kind of a relation that keeps another's changes for its Retention,
// in an outbox that cursors read.
const Subscription Kind = "subscription"

// ChangeFields follow a subscription's own columns in the rows of a cursor.
var ChangeFields = []types.Field{{Name: "op", Type: types.Text}, {Name: "rw_timestamp", Type: types.Int64}, {Name: "epoch", Type: types.Int64}}

// OptionRetention is the one option of a subscription.
const OptionRetention = "retention"
