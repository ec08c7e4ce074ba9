# Builds the page's files into cms-logmgrd: index.html is served at /, and the others under /web/.
# The top Makefile includes this.
WEB_FILES := $(sort $(wildcard $(addprefix api/web/*.,html css js svg) api/web/*/*.js))

# The folders are prerequisites so that a removed file is noticed.
$(B)/gen/page.inc: $(WEB_FILES) $(sort $(dir $(WEB_FILES))) api/web/web.mk
	$(call step,GEN) for file in $(WEB_FILES); do \
		path=$${file#api} && echo "PAGE_FILE(\"$${path%web/index.html}\", $${file##*.}," && \
		od -An -v -tx1 $$file | sed 's/ /\\x/g; s/.*/"&"/' && echo ')' || exit; \
	done >$@

$(B)/obj/logmgr/page.o $(B)/lint/logmgr/page.ok: $(B)/gen/page.inc
