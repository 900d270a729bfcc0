/* Memory for when malloc has none. A rank that forgot a communicator would fall out of step with
 * the others, so a back end is linked to allocate through this, and survives a shortage. */
#pragma once

/* Until this is called there is no reserve. */
void reserve_start(void);
